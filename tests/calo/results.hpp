#pragma once

// Hits in and objects out, for the calorimeters' kernels and for their model.

#include <map>

#include "calo/tower_matrix.hpp"
#include "core/runtime/backend.hpp"
#include "ecal/config.hpp"

namespace fedreco::calo {

struct HitRow {
  std::uint32_t detid;
  float energy;
  float time = 0;
  std::uint32_t flags = 0;
};
using EventHits = std::vector<HitRow>;

struct ClusterRow {
  std::uint32_t seed;
  double energy;
  std::array<double, 3> position;
  double depth;
  double time;
  std::vector<std::pair<int, double>> fractions;  ///< The row of a hit, and its fraction.

  bool operator==(const ClusterRow&) const = default;

  /// By the row of the hit.
  [[nodiscard]] std::map<int, double> summed_fractions() const {
    std::map<int, double> sums;
    for (const auto& [row, fraction] : fractions) sums[row] += fraction;
    return sums;
  }
  [[nodiscard]] double distance_to(const std::array<double, 3>& other) const {
    return std::hypot(position[0] - other[0], position[1] - other[1], position[2] - other[2]);
  }
};
using EventClusters = std::vector<ClusterRow>;

struct TowerRow {
  int ieta;
  int iphi;
  double eta;
  double phi;
  double em;
  double had;
  double et;

  bool operator==(const TowerRow&) const = default;
};

struct EventTowers {
  std::vector<TowerRow> towers;
  double met_x = 0;
  double met_y = 0;
  double sum_et = 0;

  bool operator==(const EventTowers&) const = default;
};

inline const hcal::Constants no_hcal_thresholds(hcal::Constant::thresholds);

/// The detector of the simulation, or with a year that of Run 1's map.
struct Detector {
  EcalGeometry crystals = EcalGeometry::nominal();
  HcalGeometry hcal_geometry;
  HcalThresholds thresholds;

  explicit Detector(int year = 2024, const hcal::Constants& by_cell = no_hcal_thresholds)
      : hcal_geometry(year < 2018 ? hcal::ElectronicsMap::from_run1_rules() : hcal::ElectronicsMap::from_rules()),
        thresholds(year, by_cell) {}

  [[nodiscard]] HostCells cells(Calorimeter which) const {
    return which == Calorimeter::ecal ? HostCells::of_ecal(crystals, ecal::Constants(ecal::Constant::thresholds))
                                      : HostCells::of_hcal(hcal_geometry, thresholds);
  }
  [[nodiscard]] HostTowers towers() const { return {crystals, TowerMap::by_direction(), hcal_geometry, thresholds}; }
};

/// These three run the kernels on the events as one block. `bytes` gets the memory that they took.
std::vector<EventClusters> run_clusters(const std::vector<EventHits>& events, const HostCells& cells, bool joins_depths,
                                        const Tuning& tuning, std::size_t* bytes = nullptr);
std::vector<EventTowers> run_towers(const std::vector<EventHits>& ecal, const std::vector<EventHits>& hcal,
                                    const HostTowers& tables, const Tuning& tuning);
std::vector<std::uint32_t> run_spikes(const EventHits& hits, ecal::SpikeCuts cuts, const Tuning& tuning);

/// The same methods for one event, scalar and in double, laid out as in CMSSW: each hit is an object with a list of its
/// neighbours, and each pass takes every pair of a seed and a hit of a topological cluster.
namespace model {

/// CMSSW takes its exponentials and logarithms in float, which is what the benchmark times. A test takes them in
/// double. Unlike CMSSW, both skip the exponential of a pair that is too far apart to matter.
enum class Precision : std::uint8_t { as_cmssw, exact };

EventClusters clusters(const EventHits& hits, const HostCells& cells, bool joins_depths,
                       Precision precision = Precision::exact);
EventTowers towers(const EventHits& ecal, const EventHits& hcal, const HostTowers& tables);

}  // namespace model

}  // namespace fedreco::calo
