#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "core/column.hpp"
#include "ecal/numbering.hpp"

namespace fedreco::sim {

/// The energy in GeV that the particles of one bunch crossing leave in the cells.
struct Deposits {
  std::vector<float> ecal = std::vector<float>(ecal::crystal_count);  ///< By dense index.
  std::unordered_map<std::uint32_t, float> hcal;                      ///< By detid. In HF, that of the tube.

  [[nodiscard]] double in_hcal(std::uint32_t detid) const {
    const auto found = hcal.find(detid);
    return found == hcal.end() ? 0 : found->second;
  }
};

/// The triggered bunch crossing, and one more that stands for all the others. For each of those, a cell gets the energy
/// that this one has in a random cell of the same ring.
struct Crossings {
  Deposits triggered;
  Deposits other;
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
