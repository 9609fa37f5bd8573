#pragma once

#include <array>

#include "core/column.hpp"
#include "daq/raw_event.hpp"
#include "sim/calorimeters.hpp"
#include "sim/pixel_hits.hpp"

namespace fedreco::sim {

struct Settings {
  double pileup = 60;  ///< The mean number of collisions per event.
  std::uint64_t seed = 1;
  std::uint32_t run = 1;
  bool with_calorimeters = true;
  bool is_run1 = false;  ///< The Phase-0 pixels, the VME HCAL and 50 ns between bunches, instead of Run 3.
  Process process = Process::minimum_bias;
};

struct SimulatedEvent {
  daq::RawEvent raw;
  PixelResponse pixels;
  CalorimeterTruth calorimeters;
  Collisions collisions;
  std::array<std::int64_t, 2> crossing_offsets{};
  std::array<std::int64_t, 2> charged_offsets{};
  std::array<std::int64_t, 2> neutral_offsets{};
  std::array<std::int64_t, 2> hard_offsets{};
  std::array<std::int64_t, 2> vertex_offsets{};

  /// The collections of the raw file's truth group. They point into this object.
  [[nodiscard]] std::vector<CollectionBytes> truth() const;
};

/// Simulates collisions in the built-in detector, and packs the data as its FEDs would send them.
class Simulator {
 public:
  explicit Simulator(const Settings& settings);

  /// The event depends only on the settings and the index.
  [[nodiscard]] SimulatedEvent event(std::uint64_t index) const;

 private:
  Settings settings_;
  Tracker tracker_;
  pixel::Gains gains_;
  pixel::Packer packer_;
  Calorimeters calorimeters_;
};

}  // namespace fedreco::sim
