#pragma once

// A hit of HF is made from the two anodes of a photomultiplier tube.

#include "hcal/device_calibration.hpp"
#include "hcal/hit.hpp"

namespace fedreco::hcal {

constexpr bool is_anode(const Channel& channel, const Settings& settings) {
  return channel.route.kind == Route::Kind::forward && channel.words().flavour() == Flavour::forward &&
         (settings.reconstruct_marked || !channel.words().is_marked());
}

/// An anode with a bad link gives an error record, and its signal is not used.
constexpr bool is_good_anode(const Channel& channel) {
  return !channel.route.is_bad && !channel.words().has_bad_link(channel.soi);
}

/// Finds the partner of an anode, which is the other anode of its tube.
struct Anodes {
  static constexpr std::uint32_t none = 0xFFFFFFFF;
  DeviceView<const Channel> channels;
  DeviceView<std::uint32_t> rows;  ///< By event and anode: the first row of `channels` with that anode, or `none`.
  std::size_t per_event;

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t& row_of(const Channel& channel, std::uint32_t other = 0) const {
    return rows(channel.event * per_event + (channel.route.cell ^ other));
  }
  [[nodiscard]] KOKKOS_FUNCTION bool is_repeated(std::uint32_t row) const { return row_of(channels(row)) != row; }
  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t partner(std::uint32_t row) const {
    return is_repeated(row) ? none : row_of(channels(row), 1);
  }

  /// A tube gives one hit, at the position of its first good anode.
  [[nodiscard]] KOKKOS_FUNCTION bool gives_hit(std::uint32_t row) const {
    return is_good_anode(channels(row)) && (partner(row) >= row || !is_good_anode(channels(partner(row))));
  }
};

struct AnodeSignal {
  float energy = 0;
  float time = -1;  ///< Negative if the TDC measured no time.
  std::uint32_t flags = 0;
};

KOKKOS_INLINE_FUNCTION AnodeSignal anode_signal(const Channel& channel, const Calibration& calibration) {
  constexpr int first_special_tdc = 50;
  const Cell& cell = calibration.anodes(channel.route.cell);
  const ChannelWords words = channel.words();
  const bool sums_all = calibration.settings.sum_forward_samples;
  AnodeSignal signal{.flags = (cell.is_other_chip ? flag::other_chip : 0) | (words.is_marked() ? flag::marked : 0)};
  const std::uint32_t first = sums_all ? 0 : channel.soi;
  for (std::uint32_t i = first; i < (sums_all ? words.sample_count() : first + 1); ++i) {
    const Sample sample = words.sample(i, Flavour::forward);
    const float charge = calibration.charge_of(sample, cell);
    signal.energy += (charge - cell.pedestal[sample.capid]) * cell.gain[sample.capid];
    if (!sums_all && sample.tdc < first_special_tdc) signal.time = 0.5F * static_cast<float>(sample.tdc);
    if (sample.adc == code_count(cell.chip) - 1) signal.flags |= flag::saturated;
  }
  return signal;
}

KOKKOS_INLINE_FUNCTION Hit forward_hit(std::uint32_t row, const Anodes& anodes, const Calibration& calibration) {
  constexpr float no_time = -100;
  const CellId id = CellId::of_raw(anodes.channels(row).route.detid);
  Hit hit{id.tube().raw(), 0, 0, no_value, no_time, anodes.is_repeated(row) ? flag::repeated_anode : 0};
  const std::uint32_t partner = anodes.partner(row);
  int usable = 0;
  int timed = 0;
  float time_sum = 0;
  float weighted_sum = 0;
  float weight = 0;
  for (int side = 0; side < (partner == Anodes::none ? 1 : 2); ++side) {
    const Channel& channel = anodes.channels(side == 0 ? row : partner);
    if (!is_good_anode(channel)) continue;
    if (channel.soi < 0 && !calibration.settings.sum_forward_samples) {
      hit.flags |= flag::no_soi;
      continue;
    }
    const AnodeSignal signal = anode_signal(channel, calibration);
    ++usable;
    hit.energy += signal.energy;
    hit.flags |= signal.flags;
    if (signal.time < 0) continue;
    ++timed;
    time_sum += signal.time;
    weighted_sum += signal.energy > 0 ? signal.energy * signal.time : 0;
    weight += signal.energy > 0 ? signal.energy : 0;
  }
  if (usable == 1) hit.flags |= flag::one_anode;
  if (usable == 1 && partner != Anodes::none) hit.energy *= 2;
  if (timed > 0) hit.time = weight > 0 ? weighted_sum / weight : time_sum / static_cast<float>(timed);
  hit.energy_m0 = hit.energy;
  return hit;
}

}  // namespace fedreco::hcal
