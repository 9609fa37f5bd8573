#include "sim/pixel_detector.hpp"

#include <algorithm>

#include "tracking/layers.hpp"

namespace fedreco::sim {
namespace {

using namespace pixel;
using tracking::disk_modules;
using tracking::ladder_modules;

constexpr int first_endcap_module = tracking::first_module(tracking::barrel_layers);

int links_of(int module) {
  const int layer = tracking::layer_of(module);
  return layer == 0 ? 8 : layer == 1 ? 4 : 2;
}

/// As in CMS, the FED ids start at 1200, with 12 ids per crate. Each of the 8 barrel crates uses 10 of its ids, and
/// each of the 4 endcap crates uses 7.
std::vector<std::uint16_t> fed_ids(int first_crate, int crates, int per_crate) {
  std::vector<std::uint16_t> ids;
  for (int crate = first_crate; crate < first_crate + crates; ++crate) {
    for (int slot = 0; slot < per_crate; ++slot) ids.push_back(static_cast<std::uint16_t>(1200 + 12 * crate + slot));
  }
  return ids;
}

/// All links of a module go to one FED: the one with the fewest links in use.
void cable(int first_module, int end_module, const std::vector<std::uint16_t>& feds, Cabling& cabling) {
  std::vector<int> links_used(feds.size());
  for (int module = first_module; module < end_module; ++module) {
    const auto used = std::ranges::min_element(links_used);
    const int rocs_per_link = module_rocs / links_of(module);
    for (int roc = 0; roc < module_rocs; ++roc) {
      cabling.rocs.push_back({.fed = feds[used - links_used.begin()],
                              .link = static_cast<std::uint8_t>(*used + roc / rocs_per_link + 1),
                              .roc = static_cast<std::uint8_t>(roc % rocs_per_link + 1),
                              .detid = pixel_detid(module).value,
                              .roc_in_module = static_cast<std::uint8_t>(roc),
                              .module = static_cast<std::uint16_t>(module)});
    }
    *used += links_of(module);
  }
}

}  // namespace

DetId pixel_detid(int module) {
  if (module < first_endcap_module) {
    const int layer = tracking::layer_of(module);
    const int place = module - tracking::first_module(layer);
    return DetId::barrel(layer + 1, place / ladder_modules + 1, place % ladder_modules + 1);
  }
  const int disk = (module - first_endcap_module) / disk_modules;
  const int place = (module - first_endcap_module) % disk_modules;
  return DetId::endcap(disk < 3 ? 2 : 1, disk % 3 + 1, place / 2 + 1, place % 2 + 1);
}

Cabling pixel_cabling() {
  Cabling cabling;
  cable(0, first_endcap_module, fed_ids(0, 8, 10), cabling);
  cable(first_endcap_module, module_count, fed_ids(8, 4, 7), cabling);
  return cabling;
}

Gains pixel_gains() {
  // The gains are near 3.2 VCAL per ADC count and the pedestals near 16 counts, as in CMS's simulation. Neighbouring
  // cells differ, so that a wrong index changes the result.
  Gains gains{std::vector<std::uint8_t>(gain_cells),
              std::vector<std::uint8_t>(gain_cells),
              {.min_gain = 2.0F, .gain_step = 0.01F, .min_pedestal = 0.0F, .pedestal_step = 0.15F}};
  for (std::uint32_t cell = 0; cell < gain_cells; ++cell) {
    const std::uint32_t hash = cell * 0x9E3779B1U;
    gains.gain_codes[cell] = static_cast<std::uint8_t>(105 + (hash >> 27U));
    gains.pedestal_codes[cell] = static_cast<std::uint8_t>(90 + (hash >> 22U & 31U));
  }
  gains.set_form(GainForm::run2);
  return gains;
}

}  // namespace fedreco::sim
