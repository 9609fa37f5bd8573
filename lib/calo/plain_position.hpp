#pragma once

// The plain position of a cluster is the mean of its hits' positions. Each has the logarithm of its share over a
// cut-off as its weight. A lone cluster takes all its hits, and any other only its seed and the seed's close
// neighbours.

#include "calo/sharing.hpp"

namespace fedreco::calo {

/// The plain position of a cluster from all its hits.
class MeanOfAll {
 public:
  KOKKOS_FORCEINLINE_FUNCTION MeanOfAll(const Lists& clusters, int k)
      : seed_(clusters.point(of_cluster::seed, k)), seed_weight_(clusters.at(of_cluster::seed_weight, k)) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(const Tile& tile, Octet fractions) {
    const Octet own = lanes::max(lanes::log2(fractions * octet::load(tile.over_cutoff)), Octet{});
    weights_ += own;
    sums_ = sums_.plus(own, tile.points() - seed_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float weight() const { return seed_weight_ + octet::sum(weights_); }
  /// From the seed.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point shift() const { return sums_.sum() * (1 / weight()); }

 private:
  Point seed_;
  float seed_weight_;
  Octet weights_{};
  Points sums_;
};

template <Calorimeter Which, class Workers>
class PlainPositions {
 public:
  using Shared = Sharing<Which, Workers>;

  KOKKOS_FORCEINLINE_FUNCTION explicit PlainPositions(const Shared& sharing)
      : sharing_(sharing), lists_(sharing.bench.clusters) {}

  /// Starts eight clusters with their seeds. The tiles must be filled.
  KOKKOS_FORCEINLINE_FUNCTION void plant(int first) const {
    const auto member = [&](int lane) { return &sharing_.members[cluster_in(first, lane)]; };
    const Octet energy = octet::from_lanes([&](int lane) { return member(lane)->energy; });
    const std::array<Octet, 4> cell = lanes::gather_four<Octet>(
        octet::rows([&](int lane) { return &sharing_.cells.positions(member(lane)->place); }), 0);
    const Points seed = Points{cell[0], cell[1], cell[2]} - sharing_.origin;
    lists_.set_eight(of_cluster::seed, first, seed);
    lists_.set_eight(of_cluster::seed_energy, first, energy);
    // Without any weight, a cluster stays at its seed. CMSSW puts it at the origin.
    lists_.set_eight(of_cluster::seed_weight, first,
                     lanes::max(lanes::log2(Shared::over_cutoff(energy, cell[3])), octet::splat(1e-9F)));
    lists_.set_eight(of_cluster::shift_pass, first, octet::splat(-1));
    set_centres(first, 0, seed, energy);
    if (sharing_.seed_count() == 1 || sharing_.tile_count() == 0) return;
    FEDRECO_ROLLED
    for (int i = 0; i < neighbours; ++i) list_neighbour(first, i);
  }

  /// Gives eight clusters their energies and positions from the fractions of this pass. There must be several seeds.
  ///
  /// For the HCAL this also leaves the step from the last position. That is taken from the changes of the weights,
  /// because the difference of two positions in float could not be compared with a tolerance of 1e-8.
  KOKKOS_FORCEINLINE_FUNCTION void move(int first, int pass) const {
    const auto* totals = reinterpret_cast<const float*>(&sharing_.bench.tiles[0].total[pass % 2]);
    const Points seed = lists_.points(of_cluster::seed, first);
    const Points centre = lists_.points(of_cluster::centre(pass - 1), first);
    const Octet log_energy = lists_.eight(of_cluster::centre(pass - 1) + 3, first);
    Octet weight = lists_.eight(of_cluster::seed_weight, first);
    Points shift;
    Points step;  // NOLINT(misc-const-correctness): the HCAL changes it.
    // Two short loops overlap better than one long one.
    std::array<Octet, neighbours> fractions;
    for (int i = 0; i < neighbours; ++i) {
      const int own = of_cluster::neighbour(i, Shared::is_ecal);
      const Octet total = octet::from_lanes([&](int lane) {
        return totals[lanes::with_bits<std::int32_t>(
            lists_.at(own + of_cluster::total_at, on_gpu ? cluster_in(first, lane) : first + lane))];
      });
      fractions[i] = Shared::expected(log_energy, (lists_.points(own, first) - centre).norm2()) / total;
    }
    for (int i = 0; i < neighbours; ++i) {
      const int own = of_cluster::neighbour(i, Shared::is_ecal);
      const Points position = lists_.points(own, first);
      const Octet least = lists_.eight(own + of_cluster::least_log, first);
      const Octet log_fraction = lanes::max(lanes::log2(fractions[i]), least);
      weight += log_fraction - least;
      shift = shift.plus(log_fraction - least, position - seed);
      if constexpr (!Shared::is_ecal) {
        step = step.plus(log_fraction - lists_.eight(own + of_cluster::last_log, first), position - centre);
        lists_.set_eight(own + of_cluster::last_log, first, log_fraction);
      }
    }
    if constexpr (!Shared::is_ecal) lists_.set_eight(of_cluster::step, first, step * (1 / weight));
    set_centres(first, pass, seed.plus(1 / weight, shift), take_energies(first));
  }

  /// The same for a lone cluster, whose seed is at the origin.
  KOKKOS_FORCEINLINE_FUNCTION void move_lone(int pass, bool needs_position) const {
    const float energy = sharing_.members[0].energy + octet::sum(octet::load(sharing_.bench.energies[0]));
    octet::store(sharing_.bench.energies[0], Octet{});
    MeanOfAll mean(lists_, 0);
    if (needs_position)
      sharing_.for_each_share(0, pass,
                              [&](int index, Octet fractions) { mean.add(sharing_.bench.tiles[index], fractions); });
    lists_.set(of_cluster::centre(pass), 0, mean.shift());
    lists_.set(of_cluster::centre(pass) + 3, 0, lanes::log2(energy));
  }

 private:
  static constexpr int neighbours = Shared::is_ecal ? most_neighbours : 4;

  /// The lanes after the last cluster repeat it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int cluster_in(int first, int lane) const {
    return lanes::min(first + lane, sharing_.seed_count() - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void set_centres(int first, int pass, const Points& position, Octet energy) const {
    lists_.set_eight(of_cluster::centre(pass), first, position);
    lists_.set_eight(of_cluster::centre(pass) + 3, first, lanes::log2(energy));
    Crew<1>::sync();
    FEDRECO_ROLLED
    for (int k = first; k < lanes::min(first + 8, sharing_.seed_count()); ++k)
      octet::store(sharing_.bench.energies[k], Octet{});
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Octet take_energies(int first) const {
    const auto rows = octet::rows([&](int lane) { return &sharing_.bench.energies[cluster_in(first, lane)]; });
    const std::array<Octet, 4> low = lanes::gather_four<Octet>(rows, 0);
    const std::array<Octet, 4> high = lanes::gather_four<Octet>(rows, 4);
    return lists_.eight(of_cluster::seed_energy, first) +
           (((low[0] + high[0]) + (low[1] + high[1])) + ((low[2] + high[2]) + (low[3] + high[3])));
  }

  /// A neighbour without a hit stands in the first tile's first lane, and never reaches a weight.
  KOKKOS_FORCEINLINE_FUNCTION void list_neighbour(int first, int i) const {
    const auto hit_in = [&](int lane) { return sharing_.seeds[cluster_in(first, lane)].neighbours[i]; };
    const auto place_in = [&](int lane) {
      const auto hit = static_cast<unsigned>(lanes::max(hit_in(lane), 0));
      return static_cast<std::int32_t>(hit / tile_hits * (sizeof(Tile) / sizeof(float)) + hit % tile_hits);
    };
    const auto gather = [&](const Eight& of_first_tile) {
      return octet::from_lanes(
          [&](int lane) { return reinterpret_cast<const float*>(&of_first_tile)[place_in(lane)]; });
    };
    const Tile& tile = sharing_.bench.tiles[0];
    const int own = of_cluster::neighbour(i, Shared::is_ecal);
    const Octet is_absent = octet::from_lanes([&](int lane) { return static_cast<float>(hit_in(lane) < 0); });
    const Octet least = 1000.0F * is_absent - lanes::log2(gather(tile.over_cutoff));
    lists_.set_eight(own, first, Points{gather(tile.position[0]), gather(tile.position[1]), gather(tile.position[2])});
    lists_.set_eight(own + of_cluster::total_at, first,
                     octet::from_lanes([&](int lane) { return lanes::with_bits<float>(place_in(lane)); }));
    lists_.set_eight(own + of_cluster::least_log, first, least);
    if constexpr (!Shared::is_ecal) lists_.set_eight(own + of_cluster::last_log, first, least);
  }

  const Shared& sharing_;
  Lists lists_;
};

}  // namespace fedreco::calo
