#pragma once

// The modules of both detectors: their ids, their sizes, and where their ROCs lie.

#include <optional>

#include "pixel/layout.hpp"

namespace fedreco::pixel {

/// A module of Phase 0. All numbers but the layer count from 1.
struct Phase0Module {
  static constexpr int blades = 24;
  static constexpr int blade_modules = 7;

  int layer;     ///< As in Layout.
  int support;   ///< The ladder or the blade.
  int panel;     ///< 0 in the barrel.
  int position;  ///< Along the ladder from -z, or the plaquette from the inside.

  static Phase0Module at(int module);
  [[nodiscard]] int index() const;
  [[nodiscard]] bool is_barrel() const { return layer < phase0.barrel_layers; }
  /// A quarter of the number of ladders or blades in the module's layer.
  [[nodiscard]] int quarter() const;
  /// The barrel and the disks are built in two halves. The outer half is at -x, away from the centre of the LHC.
  [[nodiscard]] bool is_in_outer_half() const { return support > quarter() && support <= 3 * quarter(); }
};

/// The index of the Phase-0 module that has this id. No id of Phase 1 is among them.
std::optional<int> phase0_module(std::uint32_t detid);

/// The index that CMS's tables give a module, or nothing if the detector has no module with that id.
std::optional<int> module_with(const Layout& layout, std::uint32_t detid);

/// The ids of the built-in detector. On the disks of Phase 1, their order is not CMS's.
DetId detid_of(const Layout& layout, int module);

/// In ROCs.
struct ModuleSize {
  int rows;
  int columns;

  [[nodiscard]] int rocs() const { return rows * columns; }
};
ModuleSize size_of(const Layout& layout, int module);

struct RocPlace {
  int row;  ///< The module's row and column of the ROC's pixel (0, 0).
  int col;
  bool is_upper;  ///< If set, the ROC's rows count down and its columns up. If not, rows up and columns down.
  bool sends_row_and_column;  ///< The other ROCs send a double column and a pixel.
};
RocPlace place_of_roc(const Layout& layout, int module, DetId detid, int roc_in_module);

}  // namespace fedreco::pixel
