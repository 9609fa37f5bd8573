#include "daq/detectors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::daq {

std::string_view name(Detector detector) {
  constexpr std::array<std::string_view, detectors.size()> names{"pixel", "ecal", "hcal", "other"};
  return names.at(static_cast<std::size_t>(detector));
}

Era simulated_era(const FedIds& feds) {
  const auto has = [&](auto is_of_kind) { return std::ranges::any_of(feds, is_of_kind); };
  const bool has_later_feds = has(is_phase1_pixel_fed) || has(is_utca_hcal_fed);
  return !has_later_feds && (has(is_phase0_pixel_fed) || has(is_vme_hcal_fed)) ? Era::run1 : Era::none;
}

FedAssignment::FedAssignment() {
  for (std::uint32_t fed = 0; fed < fed_id_count; ++fed) {
    if (is_phase0_pixel_fed(fed)) continue;
    detector_[fed] = is_phase1_pixel_fed(fed)                        ? Detector::pixel
                     : fed >= 601 && fed <= 654                      ? Detector::ecal
                     : is_vme_hcal_fed(fed) || is_utca_hcal_fed(fed) ? Detector::hcal
                                                                     : Detector::other;
  }
}

Detector FedAssignment::detector_of(const RawFragment& fragment) const {
  // HCAL local runs put their trigger and slow-control records at the ids of the Phase-0 pixels. Those records announce
  // a second header word, which a pixel FED never does.
  const auto by_header = [&] { return fragment.frame().header.has_more_headers() ? Detector::other : Detector::pixel; };
  const std::optional<Detector> by_id = detector_of_id(fragment.fed);
  return by_id ? *by_id : by_header();
}

void FedAssignment::assign(std::string_view rule) {
  const auto sides = split(rule, "=");
  const auto* detector =
      std::ranges::find(detectors, lower_case(sides.front()), [](Detector one) { return name(one); });
  if (sides.size() != 2 || detector == detectors.end()) {
    throw InputError(fmt::format("--assign '{}': write pixel, ecal, hcal or other, then '=' and FED ids", rule));
  }
  for (const std::string_view item : split(sides.back(), ",")) {
    const auto ends = split(item, "-");
    const auto first = parse_number<std::uint32_t>(ends.front());
    const auto last = parse_number<std::uint32_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= fed_id_count) {
      throw InputError(
          fmt::format("--assign '{}': '{}' is no FED id or range of ids from 0 to {}", rule, item, fed_id_count - 1));
    }
    std::fill(detector_.begin() + *first, detector_.begin() + *last + 1, *detector);
  }
}

}  // namespace fedreco::daq
