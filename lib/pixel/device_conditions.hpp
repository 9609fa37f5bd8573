#pragma once

#include "core/workspace.hpp"
#include "pixel/conditions.hpp"
#include "pixel/sort_buckets.hpp"
#include "pixel/word.hpp"

namespace fedreco::pixel {

/// The conditions as kernels read them.
struct DeviceConditions {
  std::span<const std::uint16_t> fed_tables;  ///< By FED id. Table 0 is empty, for the FEDs that are not cabled.
  std::span<const std::int32_t> entries;      ///< By table, then slot.
  std::span<const std::uint32_t> detids;
  std::span<const ModuleBuckets> buckets;  ///< By module, among those of its FED.
  Calibration calibration;
  Clustering clustering;

  [[nodiscard]] constexpr FedCabling cabling_of(std::uint32_t fed) const {
    const std::size_t first = fed < fed_tables.size() ? std::size_t{fed_tables[fed]} * fed_slots : 0;
    return {entries.subspan(first, fed_slots), detids.subspan(first, fed_slots)};
  }
};

/// The result lives in `device`. The tables must be valid.
DeviceConditions upload(const ExecSpace& exec, const Cabling& cabling, const Gains& gains, const Clustering& clustering,
                        const Config& config, Arena& device);

}  // namespace fedreco::pixel
