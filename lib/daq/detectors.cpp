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

FedAssignment::FedAssignment() {
  detector_.fill(Detector::other);
  assign(Detector::pixel, 1200, 1349);
  assign(Detector::ecal, 601, 654);
  assign(Detector::hcal, 700, 731);
  assign(Detector::hcal, 1100, 1199);
}

void FedAssignment::assign(Detector detector, std::uint32_t first, std::uint32_t last) {
  std::fill(detector_.begin() + first, detector_.begin() + last + 1, detector);
}

void FedAssignment::assign(std::string_view rule) {
  const auto sides = split(rule, "=");
  const auto* detector = std::ranges::find(detectors, lower_case(sides.front()), name);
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
    assign(*detector, *first, *last);
  }
}

}  // namespace fedreco::daq
