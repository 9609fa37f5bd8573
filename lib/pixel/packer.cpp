#include "pixel/packer.hpp"

#include <algorithm>
#include <stdexcept>

#include "pixel/status_words.hpp"

namespace fedreco::pixel {
namespace {

int roc_place(std::int32_t key) {
  return module_of(key) * module_rocs + col_of(key) / roc_columns * 2 + row_of(key) / roc_rows;
}

/// A Phase-0 FED sends its links in four groups. It pads each group with fillers, and ends it with a gap word.
std::vector<std::uint32_t> in_phase0_groups(const std::vector<std::uint32_t>& words, std::uint64_t event) {
  constexpr std::uint32_t group_links = 9;
  const auto mark = [&](std::uint32_t kind) { return kind << 21U | static_cast<std::uint32_t>(event & 0xFFU); };
  std::vector<std::uint32_t> grouped;
  auto next = words.begin();
  for (std::uint32_t last_link = group_links; last_link <= phase0.fed_links; last_link += group_links) {
    for (; next != words.end() && link_field(*next) <= last_link; ++next) grouped.push_back(*next);
    if (grouped.size() % 2 == 0) grouped.push_back(mark(status::filler));
    grouped.push_back(mark(status::gap));
  }
  return grouped;
}

}  // namespace

Packer::Packer(const Cabling& cabling)
    : phase_(cabling.layout().phase), feds_(cabling.feds()), routes_(std::size_t{most_modules} * module_rocs) {
  for (const CabledRoc& roc : cabling.rocs) {
    const std::int32_t entry = roc.entry(layout_of(phase_));
    const auto fed_index = static_cast<std::uint16_t>(std::ranges::lower_bound(feds_, roc.fed) - feds_.begin());
    routes_[roc_place(entry & roc_entry::origin)] = {entry, fed_index, roc.link, roc.roc};
  }
}

std::vector<daq::RawFragment> Packer::pack(const daq::EventHeader& event, std::span<const HitPixel> pixels) const {
  std::vector<std::vector<std::uint32_t>> payloads(feds_.size());
  for (const HitPixel& pixel : pixels) {
    const Route& route = routes_.at(roc_place(pixel.key));
    if (route.link == 0) throw std::invalid_argument("a pixel's ROC is not cabled");
    payloads[route.fed_index].push_back(encode(route.link, route.roc, route.entry, pixel.key, pixel.adc));
  }
  std::vector<daq::RawFragment> fragments;
  for (std::size_t i = 0; i < feds_.size(); ++i) {
    // Sorted words are in readout order, because their highest bits are the link, then the ROC, then the address.
    std::ranges::sort(payloads[i]);
    if (phase_ == Phase::zero) payloads[i] = in_phase0_groups(payloads[i], event.event);
    fragments.push_back(daq::make_fragment(feds_[i], event, payloads[i]));
  }
  return fragments;
}

}  // namespace fedreco::pixel
