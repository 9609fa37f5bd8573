#pragma once

#include <array>
#include <vector>

#include "core/column.hpp"

namespace fedreco::sim {

struct Pileup {
  int in_time;  ///< The number of collisions in the triggered bunch crossing.
  double mean;  ///< The mean number of collisions in each other bunch crossing.
};

/// The energy from the triggered bunch crossing in each channel that is read out, in the order of readout.
struct TrueEnergies {
  std::vector<std::uint32_t> detid;
  std::vector<float> energy;
  std::array<std::int64_t, 2> offsets{};

  void add(std::uint32_t id, double gev) {
    detid.push_back(id);
    energy.push_back(static_cast<float>(gev));
    ++offsets[1];
  }

  [[nodiscard]] CollectionBytes as_collection(std::string name) const {
    return {std::move(name), offsets, {column_bytes("detid", detid), column_bytes("energy", energy, "GeV")}};
  }
};

}  // namespace fedreco::sim
