#include <algorithm>
#include <numeric>

#include "calo/results.hpp"
#include "ecal/flags.hpp"

namespace fedreco::calo::model {
namespace {

using Vector = std::array<double, 3>;

Vector vector_of(Point point) { return {point.x, point.y, point.z}; }
Vector plus(Vector a, double factor, Vector b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
}
double norm2(Vector a) { return a[0] * a[0] + a[1] * a[1] + a[2] * a[2]; }
double eta_of(Vector a) { return std::asinh(a[2] / std::sqrt(a[0] * a[0] + a[1] * a[1])); }
double phi_of(Vector a) { return std::atan2(a[1], a[0]); }
double phi_gap(double a, double b) { return std::min(std::abs(a - b), 2 * std::numbers::pi - std::abs(a - b)); }

bool is_rejected(const HitRow& hit) {
  using namespace ecal::flag;
  return (hit.flags & (weird | di_weird | faulty_hardware | dead_front_end | dead)) != 0 ||
         ((hit.flags & out_of_time) != 0 && hit.energy > 2);
}

struct Hit {
  HitRow given;
  int row;
  int place;
  Vector position;
  double threshold;
  std::vector<int> neighbours{};  ///< The close ones come first.
  std::size_t close = 0;
  bool is_seed = false;

  [[nodiscard]] std::span<const int> close_neighbours() const { return std::span(neighbours).first(close); }
};

struct Cluster {
  int seed;
  std::vector<std::pair<int, double>> fractions;
  double energy = 0;
  Vector position{};
  double depth = 1;
};

class Clusterer {
 public:
  Clusterer(const EventHits& given, const HostCells& cells, Precision precision)
      : cells_(cells), is_ecal_(cells.calorimeter == Calorimeter::ecal), is_exact_(precision == Precision::exact) {
    for (int row = 0; const HitRow& hit : given) {
      const int place = is_ecal_ ? ecal::place_of(hit.detid) : hcal_place_of(hit.detid);
      const CellPosition& cell = cells.positions[place];
      if (hit.energy > cells.cuts[place].threshold && !(is_ecal_ && is_rejected(hit)))
        hits_.push_back({hit, row, place, vector_of(cell.front), cell.threshold});
      ++row;
    }
    std::ranges::stable_sort(hits_, {}, &Hit::place);
    hits_.erase(std::ranges::unique(hits_, {}, &Hit::place).begin(), hits_.end());
    const auto places = members_of<int>(hits_, &Hit::place);
    for (Hit& hit : hits_) {
      for (int i = 0; const int step : cells.steps_from(hit.place)) {
        const auto found = std::ranges::lower_bound(places, hit.place + step);
        const bool is_close = i++ < cells.cuts[hit.place].close_neighbours;
        if (found == places.end() || *found != hit.place + step) continue;
        hit.neighbours.push_back(static_cast<int>(found - places.begin()));
        hit.close += is_close ? 1 : 0;
      }
    }
  }

  EventClusters run(bool joins_depths) {
    std::vector<Cluster> clusters;
    std::vector<bool> is_taken(hits_.size());
    for (const int seed : find_seeds()) {
      if (is_taken[seed]) continue;
      std::vector<int> topo{seed};
      is_taken[seed] = true;
      for (std::size_t next = 0; next < topo.size(); ++next) {
        for (const int other : hits_[topo[next]].neighbours) {
          if (!is_taken[other]) topo.push_back(other);
          is_taken[other] = true;
        }
      }
      std::ranges::move(share(topo), std::back_inserter(clusters));
    }
    EventClusters rows;
    for (const Cluster& cluster : joins_depths && !is_ecal_ ? joined(clusters) : clusters)
      rows.push_back(row_of(cluster));
    std::ranges::sort(rows, {}, &ClusterRow::seed);
    return rows;
  }

 private:
  [[nodiscard]] double exp(double x) const { return is_exact_ ? std::exp(x) : std::exp(static_cast<float>(x)); }
  [[nodiscard]] double log(double x) const { return is_exact_ ? std::log(x) : std::log(static_cast<float>(x)); }
  [[nodiscard]] double energy_of(int hit) const { return hits_[hit].given.energy; }

  std::vector<int> find_seeds() {
    std::vector<int> order(hits_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int hit) { return std::pair(-hits_[hit].given.energy, hits_[hit].given.detid); });
    std::vector<int> seeds;
    for (const int index : order) {
      Hit& hit = hits_[index];
      const auto beats_it = [&](int other) { return hits_[other].is_seed || energy_of(other) > hit.given.energy; };
      hit.is_seed = hit.given.energy >= cells_.cuts[hit.place].seed_threshold &&
                    std::ranges::none_of(hit.close_neighbours(), beats_it);
      if (hit.is_seed) seeds.push_back(index);
    }
    return seeds;
  }

  void set_plain(Cluster& cluster, bool takes_all) const {
    const std::span<const int> close = hits_[cluster.seed].close_neighbours();
    double weights = 0;
    cluster = {cluster.seed, std::move(cluster.fractions), 0, {}, 0};
    for (const auto& [index, fraction] : cluster.fractions) {
      const Hit& hit = hits_[index];
      cluster.energy += fraction * hit.given.energy;
      const bool counts = takes_all || index == cluster.seed || std::ranges::count(close, index) > 0;
      if (fraction < 1e-9 || !counts) continue;
      const double weight = std::max(0.0, log(fraction * hit.given.energy / (is_ecal_ ? 0.08 : hit.threshold)));
      weights += weight;
      cluster.position = plus(cluster.position, weight, hit.position);
      cluster.depth += weight * (is_ecal_ ? 1 : hcal::CellId::of_raw(hit.given.detid).depth);
    }
    cluster.position = plus({}, 1 / weights, cluster.position);
    cluster.depth /= weights;
  }

  [[nodiscard]] Vector deep_position(const Cluster& cluster) const {
    const auto share_of = [&](const auto& part) { return part.second * energy_of(part.first); };
    const Hit& largest = hits_[std::ranges::max(cluster.fractions, {}, share_of).first];
    const double eta = std::abs(eta_of(largest.position));
    const double start = ecal::is_barrel_id(largest.given.detid) ? 7.4 : eta > 1.653 && eta < 2.6 ? 1.2 : 3.1;
    const double distance = 0.89 * (start + log(cluster.energy)) + std::sqrt(norm2(largest.position));
    for (bool is_linear = false;; is_linear = true) {
      double weights = 0;
      Vector sum{};
      for (const auto& part : cluster.fractions) {
        const double weight = is_linear ? share_of(part) : std::max(0.0, 4.2 + log(share_of(part) / cluster.energy));
        if (weight == 0) continue;
        const Hit& hit = hits_[part.first];
        const auto& axis = cells_.positions[hit.place].detail;
        weights += weight;
        sum = plus(sum, weight,
                   plus(hit.position, distance - std::sqrt(norm2(hit.position)), {axis[0], axis[1], axis[2]}));
      }
      if (weights > 0) return plus({}, 1 / weights, sum);
    }
  }

  void share_hit(int index, std::vector<Cluster>& clusters) {
    const Hit& hit = hits_[index];
    const double width2 = is_ecal_ ? 1.5 * 1.5 : 10 * 10;
    double total = 0;
    expected_.clear();
    for (Cluster& cluster : clusters) {
      const double distance2 = norm2(plus(cluster.position, -1, hit.position)) / width2;
      if (distance2 > (is_exact_ ? 200 : 150)) continue;
      const double own = cluster.energy / hit.threshold * exp(-distance2 / 2);
      total += own;
      expected_.emplace_back(&cluster, distance2, own);
    }
    if (total <= 1e-20) return;
    for (const auto& [cluster, distance2, own] : expected_) {
      if (distance2 < 100 || own / total > 0.9999) cluster->fractions.emplace_back(index, own / total);
    }
  }

  std::vector<Cluster> share(const std::vector<int>& topo) {
    std::vector<Cluster> clusters;
    for (const int hit : topo) {
      if (hits_[hit].is_seed) clusters.push_back({hit, {{hit, 1}}});
    }
    const auto final_position = [&](Cluster& cluster) {
      set_plain(cluster, clusters.size() == 1);
      return is_ecal_ ? deep_position(cluster) : cluster.position;
    };
    const double tolerance = 1e-8 * std::pow(std::max<double>(1, static_cast<double>(clusters.size()) - 1), 2);
    std::vector<std::pair<double, double>> last(clusters.size());
    for (int pass = 0;; ++pass) {
      double largest_move = 0;
      for (std::size_t k = 0; k < clusters.size(); ++k) {
        const Vector position = final_position(clusters[k]);
        const auto [eta, phi] = std::exchange(last[k], {eta_of(position), phi_of(position)});
        largest_move = std::max(largest_move, norm2({eta - last[k].first, phi_gap(phi, last[k].second), 0}));
      }
      if (pass == 50 || (pass > 0 && largest_move <= tolerance * tolerance)) break;
      for (Cluster& cluster : clusters) cluster.fractions = {{cluster.seed, 1}};
      for (const int hit : topo) {
        if (!hits_[hit].is_seed) share_hit(hit, clusters);
      }
    }
    for (Cluster& cluster : clusters) {
      std::erase_if(cluster.fractions, [](const auto& part) { return part.second <= 1e-7; });
      cluster.position = final_position(cluster);
    }
    return clusters;
  }

  struct Spot {
    double eta;
    double phi;
    double eta_width2;
    double phi_width2;
    int depth;
  };

  [[nodiscard]] Spot spot_of(const Cluster& cluster) const {
    Spot spot{eta_of(cluster.position), phi_of(cluster.position), 0, 0,
              hcal::CellId::of_raw(hits_[cluster.seed].given.detid).depth};
    for (const auto& [hit, fraction] : cluster.fractions) {
      const auto& angles = cells_.positions[hits_[hit].place].detail;
      spot.eta_width2 += fraction * energy_of(hit) * std::abs(angles[0] - spot.eta);
      spot.phi_width2 += fraction * energy_of(hit) * phi_gap(angles[1], spot.phi);
    }
    for (double* width : {&spot.eta_width2, &spot.phi_width2})
      *width = std::pow(std::max(*width / cluster.energy, 0.1), 2);
    return spot;
  }

  [[nodiscard]] std::vector<Cluster> joined(const std::vector<Cluster>& clusters) const {
    std::vector<Spot> spots;
    spots.reserve(clusters.size());
    for (const Cluster& cluster : clusters) spots.push_back(spot_of(cluster));
    std::vector<std::size_t> parents(spots.size());
    for (std::size_t b = 0; b < spots.size(); ++b) {
      std::tuple<int, double, double, std::size_t> best{he_depths, 0, 0, b};
      for (std::size_t a = 0; a < spots.size(); ++a) {
        if (spots[a].depth >= spots[b].depth) continue;
        const double in_eta = std::pow(spots[a].eta - spots[b].eta, 2) / (spots[a].eta_width2 + spots[b].eta_width2);
        const double in_phi =
            std::pow(phi_gap(spots[a].phi, spots[b].phi), 2) / (spots[a].phi_width2 + spots[b].phi_width2);
        if (in_eta < 4 && in_phi < 4)
          best = std::min(best, {spots[b].depth - spots[a].depth, in_eta + in_phi, -clusters[a].energy, a});
      }
      parents[b] = std::get<3>(best);
    }
    const auto rank_of = [&](int hit) { return std::pair(-energy_of(hit), hits_[hit].given.detid); };
    std::map<std::size_t, Cluster> trees;
    for (std::size_t member = 0; member < clusters.size(); ++member) {
      std::size_t root = member;
      while (parents[root] != root) root = parents[root];
      Cluster& tree = trees.try_emplace(root, Cluster{clusters[member].seed, {}}).first->second;
      tree.seed = std::ranges::min(tree.seed, clusters[member].seed, {}, rank_of);
      std::ranges::copy(clusters[member].fractions, std::back_inserter(tree.fractions));
    }
    std::vector<Cluster> all;
    for (auto& [root, tree] : trees) {
      set_plain(tree, true);
      all.push_back(tree.fractions.size() == clusters[root].fractions.size() ? clusters[root] : tree);
    }
    return all;
  }

  [[nodiscard]] ClusterRow row_of(const Cluster& cluster) const {
    ClusterRow row{hits_[cluster.seed].given.detid, cluster.energy, cluster.position, cluster.depth, 0, {}};
    double weights = 0;
    for (const auto& [index, fraction] : cluster.fractions) {
      const HitRow& hit = hits_[index].given;
      const double weight = hit.time == -9999 ? 0 : fraction * hit.energy * hit.energy;
      weights += weight;
      row.time += weight * hit.time;
      row.fractions.emplace_back(hits_[index].row, fraction);
    }
    row.time = weights > 0 ? row.time / weights : -9999;
    return row;
  }

  const HostCells& cells_;
  bool is_ecal_;
  bool is_exact_;
  std::vector<Hit> hits_;
  std::vector<std::tuple<Cluster*, double, double>> expected_;
};

/// The cells that a tower has so far, as columns of the matrix with their energies.
struct Constituents {
  std::array<double, 2> energies{};
  std::vector<std::pair<int, double>> cells;
};

TowerRow tower_of(const TowerPlace& place, const Constituents& own, const HostTowers& tables) {
  const double em = own.energies[0] < place.least_em ? 0 : own.energies[0];
  Vector centre{};
  for (const auto& [column, energy] : own.cells) {
    if (column < ecal::grid_places && energy > 0)
      centre = plus(centre, energy, vector_of(tables.crystals[column].shower_centre));
  }
  if (norm2(centre) == 0) centre = vector_of(place.direction);
  const Vector momentum =
      plus(plus({}, em / std::sqrt(norm2(centre)), centre), own.energies[1], vector_of(place.direction));
  const double eta = eta_of(momentum);
  return {place.ieta, place.iphi, eta, phi_of(momentum), em, own.energies[1], (em + own.energies[1]) / std::cosh(eta)};
}

}  // namespace

EventClusters clusters(const EventHits& hits, const HostCells& cells, bool joins_depths, Precision precision) {
  return Clusterer(hits, cells, precision).run(joins_depths);
}

EventTowers towers(const EventHits& ecal, const EventHits& hcal, const HostTowers& tables) {
  std::vector<Constituents> all(tables.towers.size());
  const auto add = [&](int entry, float energy) {
    const auto row = std::ranges::upper_bound(tables.rows.starts, entry) - tables.rows.starts.begin() - 1;
    all[row / 2].energies.at(row % 2) += tables.values[entry] * energy;
    all[row / 2].cells.emplace_back(tables.rows.columns[entry], energy);
  };
  for (const HitRow& hit : ecal) {
    if (!is_rejected(hit) && std::abs(hit.energy) >= least_in_tower(hit.detid))
      add(tables.crystals[ecal::place_of(hit.detid)].entry, hit.energy);
  }
  for (const HitRow& hit : hcal) {
    const TowerCell& cell = tables.cells[hcal_place_of(hit.detid)];
    for (const int entry : cell.entries) {
      if (entry >= 0 && hit.energy >= cell.threshold) add(entry, hit.energy);
    }
  }
  EventTowers event;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].cells.empty()) continue;
    const TowerRow tower = tower_of(tables.towers[i], all[i], tables);
    if (tower.em + tower.had > 0) event.towers.push_back(tower);
    if (tower.em + tower.had <= 0 || tower.et <= 0.3) continue;
    event.met_x -= tower.et * std::cos(tower.phi);
    event.met_y -= tower.et * std::sin(tower.phi);
    event.sum_et += tower.et;
  }
  return event;
}

}  // namespace fedreco::calo::model
