#pragma once

#include <KokkosSparse_CrsMatrix.hpp>

#include "calo/device_cells.hpp"
#include "calo/hits.hpp"
#include "calo/tower_matrix.hpp"

namespace fedreco::calo {

using Matrix = KokkosSparse::CrsMatrix<const float, std::int32_t, Device, Kokkos::MemoryUnmanaged, std::int32_t>;

/// HostTowers in device memory. Kernels take it by value.
struct TowerTables {
  DeviceView<const TowerPlace> towers;
  Matrix matrix;
  DeviceView<const TowerCrystal> crystals;
  DeviceView<const TowerCell> cells;
  float least_threshold;
};

TowerTables upload(const ExecSpace& exec, const HostTowers& towers, Arena& device);

/// Makes calo/towers and calo/sums. They are complete after the next wait. Towers count in the sums if their ET is
/// above `least_et`.
void build_towers(const ExecSpace& exec, const Hits& ecal, const Hits& hcal, const TowerTables& tables, float least_et,
                  Workspace& workspace);

}  // namespace fedreco::calo
