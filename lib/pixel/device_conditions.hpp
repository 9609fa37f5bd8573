#pragma once

#include "core/workspace.hpp"
#include "pixel/conditions.hpp"
#include "pixel/sort_buckets.hpp"
#include "pixel/status_words.hpp"

namespace fedreco::pixel {

struct DeviceCabling {
  DeviceView<const std::uint16_t> fed_tables;  ///< By FED id. Table 0 is empty, for the FEDs that are not cabled.
  DeviceView<const std::int32_t> entries;      ///< By table, then slot.
  DeviceView<const std::uint32_t> detids;
  DeviceView<const ModuleBuckets> buckets;     ///< By module. The modules of a group of FEDs share the buckets.
  DeviceView<const std::uint16_t> fed_groups;  ///< See Cabling::fed_groups.
  std::uint32_t largest_group = 1;             ///< In FEDs.
};

struct DeviceGains {
  DeviceView<const std::uint16_t> gain_codes;      ///< By gain_cell. The high byte is the pedestal code.
  DeviceView<const std::uint8_t> pixel_pedestals;  ///< See Gains::pixel_pedestal_codes.
  DeviceView<const std::int32_t> first_pixels;     ///< By module: its start among those, or -1. It may be empty.
  Calibration calibration;

  /// Puts a pixel's own pedestal, if it has one, into the codes of its cell. `first_pixels` must not be empty.
  [[nodiscard]] KOKKOS_FUNCTION std::int32_t with_own_pedestal(std::int32_t key, std::int32_t codes) const {
    const std::int32_t first = first_pixels(module_of(key));
    if (first < 0 || !is_alive(codes)) return codes;
    return (codes & 0xFF) | pixel_pedestals(first + pixel_in_module(row_of(key), col_of(key))) << 8;
  }
};

/// The conditions as kernels read them. All three parts must be of the same detector.
struct DeviceConditions {
  DeviceCabling cabling;
  DeviceGains gains;
  Clustering clustering;

  [[nodiscard]] KOKKOS_FUNCTION FedCabling cabling_of(std::uint32_t fed) const {
    const std::size_t first = fed < cabling.fed_tables.size() ? std::size_t{cabling.fed_tables(fed)} * fed_slots : 0;
    return {span_of(cabling.entries, first, fed_slots), span_of(cabling.detids, first, fed_slots), clustering.phase};
  }
};

// The results live in `device`. The tables must be valid.
DeviceCabling upload(const ExecSpace& exec, const Cabling& cabling, Arena& device);
DeviceGains upload(const ExecSpace& exec, const Gains& gains, const Config& config, Arena& device);

}  // namespace fedreco::pixel
