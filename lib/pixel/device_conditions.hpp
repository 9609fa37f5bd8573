#pragma once

#include "core/workspace.hpp"
#include "pixel/conditions.hpp"
#include "pixel/sort_buckets.hpp"
#include "pixel/status_words.hpp"

namespace fedreco::pixel {

/// The conditions as kernels read them.
struct DeviceConditions {
  DeviceView<const std::uint16_t> fed_tables;  ///< By FED id. Table 0 is empty, for the FEDs that are not cabled.
  DeviceView<const std::int32_t> entries;      ///< By table, then slot.
  DeviceView<const std::uint32_t> detids;
  DeviceView<const ModuleBuckets> buckets;     ///< By module. The modules of a group of FEDs share the buckets.
  DeviceView<const std::uint16_t> gain_codes;  ///< By gain_cell. The high byte is the pedestal code.
  DeviceView<const std::uint16_t> fed_groups;  ///< See Cabling::fed_groups.
  std::uint32_t largest_group = 1;             ///< In FEDs.
  Calibration calibration;
  Clustering clustering;

  [[nodiscard]] KOKKOS_FUNCTION FedCabling cabling_of(std::uint32_t fed) const {
    const std::size_t first = fed < fed_tables.size() ? std::size_t{fed_tables(fed)} * fed_slots : 0;
    return {span_of(entries, first, fed_slots), span_of(detids, first, fed_slots), clustering.phase};
  }
};

/// The result lives in `device`. The tables must be valid, and of the detector that `clustering` names.
DeviceConditions upload(const ExecSpace& exec, const Cabling& cabling, const Gains& gains, const Clustering& clustering,
                        const Config& config, Arena& device);

}  // namespace fedreco::pixel
