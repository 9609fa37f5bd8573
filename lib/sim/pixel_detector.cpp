#include "sim/pixel_detector.hpp"

#include <algorithm>
#include <numeric>

#include "pixel/modules.hpp"

namespace fedreco::sim {
namespace {

using namespace pixel;

/// The inner layers have more hits, and so fewer ROCs on a link.
int rocs_per_link(const Layout& layout, int module) {
  const int layer = layout.layer_of(module);
  if (layout.phase == Phase::one) return layer == 0 ? 2 : layer == 1 ? 4 : 8;
  return layer < 2 ? 8 : layout.link_rocs;
}

/// The plaquettes of a Phase-0 panel share one link.
bool shares_link_with_previous(const Layout& layout, int module) {
  if (layout.phase == Phase::one) return false;
  const Phase0Module own = Phase0Module::at(module);
  return !own.is_barrel() && own.position > 1;
}

/// As in CMS, the FED ids of Phase 1 start at 1200, with 12 ids per crate. Each of the 8 barrel crates uses 10 of its
/// ids, and each of the 4 endcap crates uses 7.
std::vector<std::uint16_t> fed_ids(int first_crate, int crates, int per_crate) {
  std::vector<std::uint16_t> ids;
  for (int crate = first_crate; crate < first_crate + crates; ++crate) {
    for (int slot = 0; slot < per_crate; ++slot) ids.push_back(static_cast<std::uint16_t>(1200 + 12 * crate + slot));
  }
  return ids;
}

std::vector<std::uint16_t> consecutive_ids(std::uint16_t first, std::size_t count) {
  std::vector<std::uint16_t> ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

/// All links of a module go to one FED: the one with the fewest links in use.
void cable(const Layout& layout, int first_module, int end_module, const std::vector<std::uint16_t>& feds,
           Cabling& cabling) {
  std::vector<int> links_used(feds.size());
  std::ptrdiff_t fed = 0;
  int on_link = 0;
  for (int module = first_module; module < end_module; ++module) {
    if (!shares_link_with_previous(layout, module)) {
      fed = std::ranges::min_element(links_used) - links_used.begin();
      on_link = 0;
    }
    for (int roc = 0; roc < size_of(layout, module).rocs(); ++roc) {
      on_link %= rocs_per_link(layout, module);
      if (on_link == 0) ++links_used[fed];
      cabling.rocs.push_back({.fed = feds[fed],
                              .link = static_cast<std::uint8_t>(links_used[fed]),
                              .roc = static_cast<std::uint8_t>(++on_link),
                              .detid = detid_of(layout, module).value,
                              .roc_in_module = static_cast<std::uint8_t>(roc),
                              .module = static_cast<std::uint16_t>(module)});
    }
  }
}

}  // namespace

Cabling pixel_cabling(const Layout& layout) {
  const bool is_phase0 = layout.phase == Phase::zero;
  const int first_on_disks = layout.first_modules.at(layout.barrel_layers);
  Cabling cabling;
  cable(layout, 0, first_on_disks, is_phase0 ? consecutive_ids(0, 32) : fed_ids(0, 8, 10), cabling);
  cable(layout, first_on_disks, layout.modules(), is_phase0 ? consecutive_ids(32, 8) : fed_ids(8, 4, 7), cabling);
  // As in CMS from 2012 on, a few modules have their two links on different FEDs.
  for (CabledRoc& roc : cabling.rocs) {
    if (is_phase0 && roc.link == 2 && (roc.fed == 0 || roc.fed == 3)) roc.fed = 3 - roc.fed;
  }
  return cabling;
}

Gains pixel_gains(const Layout& layout) {
  const std::vector<std::uint8_t> zeros(gain_cells(layout));
  if (layout.phase == Phase::zero) {
    Gains nominal{zeros, zeros, {.min_gain = 2.8F, .min_pedestal = 28.2F}};
    nominal.set_form(GainForm::run2);
    return nominal;
  }
  // The gains are near 3.2 VCAL per ADC count and the pedestals near 16 counts, as in CMS's simulation. Neighbouring
  // cells differ, so that a wrong index changes the result.
  Gains gains{zeros, zeros, {.min_gain = 2.0F, .gain_step = 0.01F, .min_pedestal = 0.0F, .pedestal_step = 0.15F}};
  for (std::uint32_t cell = 0; cell < zeros.size(); ++cell) {
    const std::uint32_t hash = cell * 0x9E3779B1U;
    gains.gain_codes[cell] = static_cast<std::uint8_t>(105 + (hash >> 27U));
    gains.pedestal_codes[cell] = static_cast<std::uint8_t>(90 + (hash >> 22U & 31U));
  }
  gains.set_form(GainForm::run2);
  return gains;
}

}  // namespace fedreco::sim
