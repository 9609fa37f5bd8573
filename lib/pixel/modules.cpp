#include "pixel/modules.hpp"

#include <unordered_map>

#include "daq/framing.hpp"

namespace fedreco::pixel {
namespace {

constexpr int first_panel_modules = 4;

DetId phase0_detid(const Phase0Module& module) {
  const int disk = module.layer - phase0.barrel_layers;
  const int side = disk < phase0.disks ? 2 : 1;
  const int fields = module.is_barrel() ? 0b1001 << 25 | (module.layer + 1) << 16 | module.support << 8
                                        : 0b1010 << 25 | side << 23 | (disk % phase0.disks + 1) << 16 |
                                              module.support << 10 | module.panel << 8;
  return {static_cast<std::uint32_t>(fields | module.position << 2)};
}

DetId phase1_detid(int module) {
  const int layer = phase1.layer_of(module);
  const int place = module - phase1.first_modules.at(layer);
  if (layer < phase1.barrel_layers)
    return DetId::barrel(layer + 1, place / ladder_modules + 1, place % ladder_modules + 1);
  const int disk = layer - phase1.barrel_layers;
  return DetId::endcap(disk < phase1.disks ? 2 : 1, disk % phase1.disks + 1, place / 2 + 1, place % 2 + 1);
}

/// Whether the first row of ROCs covers the module's upper rows.
bool first_rocs_are_upper(const Phase0Module& module, ModuleSize size) {
  if (size.rows == 1) return true;
  return module.is_barrel() ? module.position > ladder_modules / 2 : module.panel == 1;
}

}  // namespace

Phase0Module Phase0Module::at(int module) {
  const int layer = phase0.layer_of(module);
  const int place = module - phase0.first_modules.at(layer);
  if (layer < phase0.barrel_layers) return {layer, place / ladder_modules + 1, 0, place % ladder_modules + 1};
  const int on_blade = place % blade_modules;
  return {layer, place / blade_modules + 1, on_blade / first_panel_modules + 1, on_blade % first_panel_modules + 1};
}

int Phase0Module::index() const {
  const int before =
      is_barrel() ? (support - 1) * ladder_modules : (support - 1) * blade_modules + (panel - 1) * first_panel_modules;
  return phase0.first_modules.at(layer) + before + position - 1;
}

int Phase0Module::quarter() const { return (is_barrel() ? phase0.modules_in(layer) / ladder_modules : blades) / 4; }

std::optional<int> phase0_module(std::uint32_t detid) {
  const auto field = [&](unsigned lowest, unsigned count) {
    return static_cast<int>(daq::bit_field(detid, lowest, count));
  };
  const int first_disk = phase0.barrel_layers + (field(23, 2) == 1 ? phase0.disks : 0);
  const Phase0Module module = DetId{detid}.is_barrel()
                                  ? Phase0Module{field(16, 4) - 1, field(8, 8), 0, field(2, 6)}
                                  : Phase0Module{first_disk + field(16, 4) - 1, field(10, 6), field(8, 2), field(2, 6)};
  if (module.layer < 0 || module.layer >= phase0.layers()) return std::nullopt;
  const int index = module.index();
  if (index < 0 || index >= phase0.modules() || detid_of(phase0, index).value != detid) return std::nullopt;
  return index;
}

std::optional<int> module_with(const Layout& layout, std::uint32_t detid) {
  if (layout.phase == Phase::zero) return phase0_module(detid);
  static const std::unordered_map<std::uint32_t, int> modules = [] {
    std::unordered_map<std::uint32_t, int> all;
    for (int module = 0; module < phase1.modules(); ++module) {
      const int layer = phase1.layer_of(module);
      const int place = module - phase1.first_modules.at(layer);
      // CMS lists the second panels of all blades of a disk, and then the first panels.
      const int on_disk = place / 2 + (place % 2 == 0 ? phase1.modules_in(layer) / 2 : 0);
      all[phase1_detid(module).value] = layer < phase1.barrel_layers ? module : module - place + on_disk;
    }
    return all;
  }();
  const auto found = modules.find(detid);
  return found == modules.end() ? std::nullopt : std::optional(found->second);
}

DetId detid_of(const Layout& layout, int module) {
  return layout.phase == Phase::zero ? phase0_detid(Phase0Module::at(module)) : phase1_detid(module);
}

ModuleSize size_of(const Layout& layout, int module) {
  constexpr ModuleSize full{2, module_rocs / 2};
  if (layout.phase == Phase::one) return full;
  const Phase0Module own = Phase0Module::at(module);
  if (own.is_barrel()) {
    // The ladders on both sides of the cut between the two halves carry half modules.
    const int from_cut = own.support % (2 * own.quarter()) - own.quarter();
    return from_cut == 0 || from_cut == 1 ? ModuleSize{1, full.columns} : full;
  }
  if (own.panel == 2) return {2, own.position + 2};
  return {own.position == 1 || own.position == first_panel_modules ? 1 : 2, own.position + 1};
}

RocPlace place_of_roc(const Layout& layout, int module, DetId detid, int roc_in_module) {
  const ModuleSize size = size_of(layout, module);
  const int first_col = roc_columns * (roc_in_module % size.columns);
  // The smallest plaquette has its two ROCs in the order of the columns, but each is turned.
  if (size.rocs() == 2) return {0, first_col + roc_columns - 1, false, false};

  const bool is_phase1_barrel = layout.phase == Phase::one && detid.is_barrel();
  const bool is_layer1 = is_phase1_barrel && daq::bit_field(detid.value, 20, 4) == 1;
  const bool starts_upper = layout.phase == Phase::zero
                                ? first_rocs_are_upper(Phase0Module::at(module), size)
                                : is_layer1 || (is_phase1_barrel && daq::bit_field(detid.value, 2, 10) >= 5);
  if ((roc_in_module < size.columns) == starts_upper) return {roc_rows * size.rows - 1, first_col, true, is_layer1};
  return {0, roc_columns * size.columns - 1 - first_col, false, is_layer1};
}

}  // namespace fedreco::pixel
