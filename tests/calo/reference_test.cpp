// CMSSW's clusters, towers and missing ET of three recorded events.

#include "calo/results.hpp"
#include "detectors/calo/table_files.hpp"
#include "ecal/endcap_map.hpp"
#include "ecal/flags.hpp"
#include "support/csv.hpp"
#include "support/reference_data.hpp"
#include "support/schedules.hpp"

namespace fedreco::calo {
namespace {

constexpr std::array recorded_events{"run178424", "run193575", "run195099"};

std::uint32_t in_new_form(double stored) {
  const auto raw = static_cast<std::uint32_t>(stored);
  if (raw >> 28U != 4) return raw;
  const auto bits = static_cast<int>(raw & 0x7FFFFU);
  return hcal::CellId{hcal::subdetector_of(raw), (bits >> 7 & 63) * ((bits >> 13 & 1) != 0 ? 1 : -1), bits & 127,
                      bits >> 14}
      .raw();
}

/// An event's hits, and a detector that has its crystals where that event had them.
struct Recorded {
  EventHits ecal;
  EventHits hcal;
  Detector detector{2011};
  std::map<int, Point> hcal_fronts;  ///< By place.

  explicit Recorded(std::string_view event) {
    static const Csv hits(reference_data() / "run1/calo_hits.csv.gz");
    for (std::size_t row = 0; row < hits.size(); ++row) {
      if (hits.text(row, "event") != event) continue;
      const auto point = [&](const std::string& prefix) {
        return Point{hits.single(row, prefix + "x"), hits.single(row, prefix + "y"), hits.single(row, prefix + "z")};
      };
      const HitRow hit{in_new_form(hits.real(row, "detid")), hits.single(row, "energy"), hits.single(row, "time")};
      const int crystal = ecal::dense_index_of(hit.detid);
      (crystal >= 0 ? ecal : hcal).push_back(hit);
      if (crystal >= 0) {
        detector.crystals.fronts[crystal] = point("");
        detector.crystals.axes[crystal] = point("axis_");
      } else if (hits.text(row, "subdet") != "HF") {
        EXPECT_LT((detector.hcal_geometry.position_of(hcal::CellId::of_raw(hit.detid)) - point("")).norm2(), 1e-7)
            << row;
        hcal_fronts[hcal_place_of(hit.detid)] = point("");
      }
    }
  }

  [[nodiscard]] EventClusters clusters(std::string_view set, const Tuning& tuning) const {
    if (set == "ecal") return run_clusters({ecal}, detector.cells(Calorimeter::ecal), false, tuning).front();
    hcal::Constants low(hcal::Constant::thresholds);
    for (const hcal::CellId id : hcal_cells()) low.add(id.raw(), std::array{0.2, 0.275});
    const HcalThresholds thresholds(2011, set.starts_with("hcal_low") ? low : no_hcal_thresholds);
    HostCells cells = HostCells::of_hcal(detector.hcal_geometry, thresholds);
    // CMSSW was given these rounded positions. Their last digit decides three links that would otherwise be exact ties.
    for (const auto& [place, front] : hcal_fronts) cells.positions[place].front = front;
    return run_clusters({hcal}, cells, set.ends_with("merged"), tuning).front();
  }
};

/// The largest differences from the stored clusters.
struct Differences {
  std::size_t clusters = 0;
  double energy = 0;
  double position = 0;
  double depth = 0;
  double fraction = 0;

  void add(std::string_view event, std::string_view set, const Tuning& tuning) {
    static const Csv stored(reference_data() / "run1/calo_clusters.csv.gz");
    const Recorded recorded(event);
    const EventHits& hits = set == "ecal" ? recorded.ecal : recorded.hcal;
    std::map<std::uint32_t, ClusterRow> found;
    for (const ClusterRow& cluster : recorded.clusters(set, tuning)) found[cluster.seed] = cluster;
    for (std::size_t row = 0; row < stored.size(); ++row) {
      if (stored.text(row, "event") != event || stored.text(row, "set") != set) continue;
      const auto node = found.extract(in_new_form(stored.real(row, "seed")));
      ASSERT_TRUE(node) << event << " " << set << " lacks the cluster of row " << row;
      const ClusterRow& cluster = node.mapped();
      ++clusters;
      energy = std::max(energy, std::abs(cluster.energy / stored.real(row, "energy") - 1));
      position = std::max(position,
                          cluster.distance_to({stored.real(row, "x"), stored.real(row, "y"), stored.real(row, "z")}));
      depth = std::max(depth, std::abs(cluster.depth - stored.real(row, "depth")));
      std::map<std::uint32_t, double> surplus;
      for (const auto& [hit, own] : cluster.fractions) surplus[hits.at(hit).detid] += own;
      const auto fractions = split(stored.text(row, "fractions"), " ");
      for (std::size_t i = 0; const std::string_view detid : split(stored.text(row, "detids"), " "))
        surplus[in_new_form(std::stod(std::string(detid)))] -= std::stod(std::string(fractions.at(i++)));
      for (const auto& [detid, rest] : surplus) fraction = std::max(fraction, std::abs(rest));
    }
    EXPECT_EQ(found.size(), 0) << event << " " << set << " has too many clusters";
  }
};

using Reference_calo = WithReferenceData<ScheduleTest>;

TEST_P(Reference_calo, GivesTheClustersOfCmssw) {
  Differences worst;
  for (const char* event : recorded_events) {
    for (const char* set : {"ecal", "hcal", "hcal_low", "hcal_merged", "hcal_low_merged"})
      worst.add(event, set, GetParam());
  }
  std::cout << "energy " << worst.energy << ", position " << worst.position << " cm, fraction " << worst.fraction
            << '\n';
  EXPECT_EQ(worst.clusters, 3484);
  EXPECT_LT(worst.energy, 1e-4);
  EXPECT_LT(worst.position, 1e-3);
  EXPECT_LT(worst.depth, 1e-4);
  EXPECT_LT(worst.fraction, 1e-5);
}

// These were stored by real jobs, whose geometry is not quite the one that comes with the hits.
TEST_P(Reference_calo, GivesTheStoredClusters) {
  Differences overlapping;
  overlapping.add("run251643", "ecal", GetParam());
  EXPECT_EQ(overlapping.clusters, 2);
  EXPECT_LT(overlapping.fraction, 1e-4);
  EXPECT_LT(overlapping.position, 0.26);
  Differences single;
  for (const char* event : {"sim0", "sim1"}) {
    for (const char* set : {"ecal", "hcal_merged"}) single.add(event, set, GetParam());
  }
  EXPECT_EQ(single.clusters, 18);
  EXPECT_LT(single.energy, 1e-5);
}

std::vector<TowerRow> stored_towers(std::string_view event) {
  static const Csv stored(reference_data() / "run1/calo_towers.csv.gz");
  std::vector<TowerRow> towers;
  for (std::size_t row = 0; row < stored.size(); ++row) {
    const auto value = [&](const char* column) { return stored.real(row, column); };
    if (stored.text(row, "event") == event)
      towers.push_back(
          {0, stored.whole(row, "iphi"), value("eta"), value("phi"), value("em"), value("had"), value("et")});
  }
  return towers;
}

double distance_from_stored_met(const EventTowers& found, std::size_t event) {
  const Csv stored(reference_data() / "run1/calo_met.csv");
  EXPECT_EQ(stored.text(event, "event"), recorded_events.at(event));
  return std::hypot(found.met_x - stored.real(event, "met_x"), found.met_y - stored.real(event, "met_y"));
}

/// The file has no flags. The stored towers show that CMSSW left out these hits, which are all out of time. fedreco has
/// no such flag in HF.
void drop_flagged_hits(std::string_view event, Recorded& recorded) {
  const std::multimap<std::string_view, std::uint32_t> flagged{
      {"run178424", 872437796}, {"run178424", 872440105},  {"run193575", 838967058}, {"run193575", 872420672},
      {"run193575", 872435638}, {"run195099", 872423603},  {"run195099", 872436385}, {"run195099", 872439208},
      {"run195099", 872440371}, {"run195099", 1207996819}, {"run195099", 1207997447}};
  for (auto [own, end] = flagged.equal_range(event); own != end; ++own) {
    const std::uint32_t detid = in_new_form(own->second);
    for (HitRow& hit : recorded.ecal) hit.flags |= hit.detid == detid ? ecal::flag::out_of_time : 0;
    std::erase_if(recorded.hcal, [&](const HitRow& hit) { return hit.detid == detid; });
  }
}

/// Counts the stored towers that fedreco has too in a range of |ieta|, with both energies or only the hadronic one.
int count_matches(const std::vector<TowerRow>& stored, const EventTowers& found, int first_ring, int last_ring,
                  bool needs_em) {
  return static_cast<int>(std::ranges::count_if(stored, [&](const TowerRow& wanted) {
    const auto is_same = [&](const TowerRow& own) {
      if (std::abs(own.ieta) < first_ring || std::abs(own.ieta) > last_ring) return false;
      if (own.iphi != wanted.iphi || std::abs(own.had - wanted.had) > 0.002) return false;
      if (!needs_em) return wanted.had > 0 && std::abs(own.eta - wanted.eta) < 0.1;
      return std::abs(own.em - wanted.em) < 0.002 && std::abs(own.et / wanted.et - 1) < 0.005 &&
             std::abs(own.eta - wanted.eta) < 0.005 && azimuth_gap(own.phi - wanted.phi) < 0.005;
    };
    return std::ranges::any_of(found.towers, is_same);
  }));
}

TEST_P(Reference_calo, GivesTheStoredTowersFromTheHits) {
  const EcalGeometry listed = io::read_ecal_geometry(reference_data() / "ecal/detid_geom.dat.gz");
  int barrel = 0;
  int forward = 0;
  int forward_with_flags = 0;
  for (std::size_t event = 0; event < recorded_events.size(); ++event) {
    Recorded recorded(recorded_events.at(event));
    const std::vector<TowerRow> stored = stored_towers(recorded_events.at(event));
    // The file has the design positions of the crystals, and the towers were made with aligned ones.
    recorded.detector.crystals = listed;
    const HostTowers tables = recorded.detector.towers();
    const EventTowers plain = run_towers({recorded.ecal}, {recorded.hcal}, tables, GetParam()).front();
    barrel += count_matches(stored, plain, 1, 15, true);
    forward += count_matches(stored, plain, 31, 41, true);
    drop_flagged_hits(recorded_events.at(event), recorded);
    const EventTowers found = run_towers({recorded.ecal}, {recorded.hcal}, tables, GetParam()).front();
    forward_with_flags += count_matches(stored, found, 31, 41, true);
    EXPECT_EQ(count_matches(stored, found, 1, 41, false),
              std::ranges::count_if(stored, [](const TowerRow& own) { return own.had > 0; }));
    // CMS's map of the endcap crystals is not among the data, and by direction a few of them are in the next tower.
    std::cout << "missing ET differs by " << distance_from_stored_met(found, event) << " GeV\n";
    EXPECT_LT(distance_from_stored_met(found, event), 1.5);
  }
  EXPECT_EQ(barrel, 766);
  EXPECT_EQ(forward, 1523);
  EXPECT_EQ(forward_with_flags, 1525);
}

TEST_P(Reference_calo, GivesTheStoredMissingEtFromTheStoredTowers) {
  for (std::size_t event = 0; event < recorded_events.size(); ++event) {
    // Each stored tower becomes the only hit of some tower, which is turned to its direction.
    HostTowers tables = Detector().towers();
    EventHits hits;
    auto place = std::ranges::find(tables.towers, -15, &TowerPlace::ieta);
    for (const TowerRow& tower : stored_towers(recorded_events.at(event))) {
      const std::uint32_t detid = hcal::CellId{hcal::Subdetector::barrel, place->ieta, place->iphi, 1}.raw();
      tables.cells[hcal_place_of(detid)].threshold = 0;
      (place++)->direction = Point::at(1 / std::cosh(tower.eta), tower.eta, tower.phi);
      hits.push_back({detid, static_cast<float>(tower.et * std::cosh(tower.eta))});
    }
    EXPECT_LT(distance_from_stored_met(run_towers({{}}, {hits}, tables, GetParam()).front(), event), 0.001);
  }
}

FEDRECO_ON_BOTH_SCHEDULES(Reference_calo);

}  // namespace
}  // namespace fedreco::calo
