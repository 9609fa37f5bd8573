#include "pixel/packer.hpp"

#include <algorithm>
#include <stdexcept>

#include "pixel/word.hpp"

namespace fedreco::pixel {
namespace {

int roc_place(std::int32_t key) {
  return module_of(key) * module_rocs + col_of(key) / roc_columns * 2 + row_of(key) / roc_rows;
}

}  // namespace

Packer::Packer(const Cabling& cabling) : feds_(cabling.feds()), routes_(std::size_t{module_count} * module_rocs) {
  for (const CabledRoc& roc : cabling.rocs) {
    const std::int32_t entry = roc_entry::make({roc.detid}, roc.module, roc.roc_in_module, roc.bad);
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
    fragments.push_back(daq::make_fragment(feds_[i], event, payloads[i]));
  }
  return fragments;
}

}  // namespace fedreco::pixel
