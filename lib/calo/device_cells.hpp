#pragma once

#include <KokkosSparse_StaticCrsGraph.hpp>

#include "calo/cells.hpp"
#include "core/workspace.hpp"

namespace fedreco::calo {

using Device = Kokkos::Device<ExecSpace, DeviceSpace>;
using Graph = KokkosSparse::StaticCrsGraph<std::int32_t, KokkosKernels::default_layout, Device, Kokkos::MemoryUnmanaged,
                                           std::int32_t>;

inline Graph upload(const ExecSpace& exec, const SparseRows& rows, Arena& device) {
  // A matrix cannot be assigned if its indices are const. Nothing writes them.
  const auto columns = make_resident(exec, device, rows.columns);
  return {DeviceView<std::int32_t>(const_cast<std::int32_t*>(columns.data()), columns.size()),
          make_resident(exec, device, rows.starts)};
}

/// HostCells in device memory. Kernels take it by value.
struct Cells {
  Calorimeter calorimeter;
  DeviceView<const CellCuts> cuts{};
  DeviceView<const CellPosition> positions{};
  Graph neighbours{};
  float least_threshold = 0;
};

inline Cells upload(const ExecSpace& exec, const HostCells& cells, Arena& device) {
  return {cells.calorimeter, make_resident(exec, device, cells.cuts), make_resident(exec, device, cells.positions),
          upload(exec, cells.neighbours, device), std::ranges::min(cells.cuts, {}, &CellCuts::threshold).threshold};
}

}  // namespace fedreco::calo
