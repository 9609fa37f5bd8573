#pragma once

#include "calo/cells.hpp"
#include "core/column.hpp"
#include "core/view.hpp"
#include "ecal/flags.hpp"

namespace fedreco::calo {

/// The columns of ecal/rechits or hcal/rechits that clusters and towers read.
struct Hits {
  DeviceView<const std::int64_t> offsets;
  DeviceView<const std::uint32_t> detid;
  DeviceView<const float> energy;
  DeviceView<const float> time;
  DeviceView<const std::uint32_t> flags;

  /// The collection must be in device memory.
  static Hits of(const CollectionBytes& rechits) {
    return {as_view<DeviceSpace>(rechits.offsets), as_view<DeviceSpace>(rechits.values<std::uint32_t>("detid")),
            as_view<DeviceSpace>(rechits.values<float>("energy")), as_view<DeviceSpace>(rechits.values<float>("time")),
            as_view<DeviceSpace>(rechits.values<std::uint32_t>("flags"))};
  }

  [[nodiscard]] std::size_t events() const { return offsets.size() - 1; }
  [[nodiscard]] KOKKOS_FUNCTION int size_of(int event) const {
    return static_cast<int>(offsets(event + 1) - offsets(event));
  }

  /// The energy of an ECAL hit, or 0 if its flags keep it out of clusters and towers. The time of a small hit is too
  /// coarse to judge by.
  [[nodiscard]] KOKKOS_FUNCTION float usable_energy(std::size_t row) const {
    using namespace ecal::flag;
    constexpr float well_timed_gev = 2;
    constexpr std::uint32_t bad = weird | di_weird | faulty_hardware | dead_front_end | dead;
    const std::uint32_t late = static_cast<std::uint32_t>(energy(row) > well_timed_gev) * out_of_time;
    return (flags(row) & (bad | late)) == 0 ? energy(row) : 0;
  }
};

}  // namespace fedreco::calo
