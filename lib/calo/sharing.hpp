#pragma once

// A pass shares out the hits of a topological cluster. Each cluster expects a Gaussian shower around its position, and
// gets that fraction of a hit which it has in the total that all clusters expect there.
//
// No fraction is stored. Each pass finds the clusters near a tile anew, and leaves only each hit's total behind, from
// which any fraction can be computed again. All logarithms are to base 2.

#include "calo/tiles.hpp"

namespace fedreco::calo {

/// A cluster between two passes.
struct Centre {
  Point position;
  float log_energy;
};

template <Calorimeter Which, class Workers>
struct Sharing {
  static constexpr bool is_ecal = Which == Calorimeter::ecal;
  static constexpr float shower_width = is_ecal ? 1.5F : 10;
  /// A shower falls by this many powers of two for each square cm of distance.
  static constexpr float falloff = std::numbers::log2e_v<float> / (2 * shower_width * shower_width);

  const Cells& cells;
  std::span<const Member> members;
  std::span<const Seed> seeds;
  Bench bench;
  Point origin = cells.positions(members[0].place).front;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int seed_count() const { return static_cast<int>(seeds.size()); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int tile_count() const { return static_cast<int>(bench.tiles.size()); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Centre after(int k, int pass) const {
    return centre_in(of_cluster::centre(pass), k);
  }
  /// The centre from which a pass started. Before the first pass there is none, and no tile is near it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Centre before(int k, int pass) const {
    return after(k, lanes::max(pass - 1, 0));
  }

  /// The ECAL weighs all crystals against the barrel's threshold.
  KOKKOS_FORCEINLINE_FUNCTION static Octet over_cutoff(Octet energy, Octet threshold) {
    return is_ecal ? energy * (1 / 0.08F) : energy / threshold;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Octet expected(Octet log_energy, Octet distance2) {
    return lanes::exp2_unclamped(above_underflow(log_expected(log_energy, distance2)));
  }

  /// Beyond ten widths, a cluster gets a hit only if it gets nearly all of it.
  KOKKOS_FORCEINLINE_FUNCTION static Octet fractions(const Tile& tile, Centre centre, Octet total) {
    const Octet distance2 = (tile.points() - centre.position).norm2();
    const Octet fraction = expected(octet::splat(centre.log_energy), distance2) / total;
    return distance2 < 100 * shower_width * shower_width || fraction > 0.9999F ? fraction : Octet{};
  }

  KOKKOS_FORCEINLINE_FUNCTION void fill(int index) const {
    constexpr float usual_total = 0.02F;
    const auto member = [&](int lane) {
      return &members[lanes::min(seed_count() + tile_hits * index + lane, static_cast<int>(members.size()) - 1)];
    };
    const auto cell_rows = octet::rows([&](int lane) { return &cells.positions(member(lane)->place); });
    const std::array<Octet, 4> hit = lanes::gather_four<Octet>(octet::rows(member), 0);
    const std::array<Octet, 4> cell = lanes::gather_four<Octet>(cell_rows, 0);
    const std::array<Octet, 4> detail = lanes::gather_four<Octet>(cell_rows, 4);
    const Points points = Points{cell[0], cell[1], cell[2]} - origin;
    Tile& tile = bench.tiles[index];
    points.store(tile.position.data());
    for (int i = 0; i < (is_ecal ? 4 : 2); ++i) octet::store(tile.detail[i], detail[i]);
    octet::store(tile.energy, hit[2]);
    octet::store(tile.time, hit[3]);
    octet::store(tile.over_cutoff, over_cutoff(hit[2], cell[3]));
    octet::store(tile.least_total, cell[3] * 1e-20F);
    if (!is_sparse()) {
      if (index == 0) Crew<1>::append(bench.near, 0, 0, octet::lane_numbers() < static_cast<float>(seed_count()));
      return;
    }
    bench.boxes.set(of_tile::low, index, Point{octet::least(points.x), octet::least(points.y), octet::least(points.z)});
    bench.boxes.set(of_tile::high, index, Point{octet::most(points.x), octet::most(points.y), octet::most(points.z)});
    bench.boxes.set(of_tile::assumed_total(0), index, usual_total);
  }

  /// Shares out a tile's hits.
  KOKKOS_FORCEINLINE_FUNCTION void share(int index, int pass) const {
    Tile& tile = bench.tiles[index];
    const int centres = of_cluster::centre(pass - 1);
    const Points points = tile.points();
    const Octet least_total = octet::load(tile.least_total);
    // If a total turns out lower than was assumed, more clusters count. They only raise it, so one more try is enough.
    float assumed = is_sparse() ? bench.boxes.at(of_tile::assumed_total(pass - 1), index) : 0;
    for (bool is_retry = false;; is_retry = true) {
      const int count = is_sparse() ? list_clusters_near(index, centres, log_limit(assumed)) : seed_count();
      const Octet total = expect(points, centres, count);
      const Octet floored = lanes::max(total, least_total);
      if (!is_retry && octet::bits(floored < assumed) != 0) {
        assumed = octet::least(floored);
        continue;
      }
      const auto hits_left = static_cast<float>(static_cast<int>(members.size()) - seed_count() - tile_hits * index);
      const Octet divisor = total > least_total && octet::lane_numbers() < hits_left
                                ? total
                                : octet::splat(std::numeric_limits<float>::infinity());
      if (Workers::member() == 0) octet::store(tile.total[pass % 2], divisor);
      hand_out(tile, centres, count, divisor, octet::bits(total < remote_total) != 0);
      return;
    }
  }

  /// Notes the least total that the next pass may assume in a tile.
  KOKKOS_FORCEINLINE_FUNCTION void note_totals(int index, int pass) const {
    constexpr float usual_drop = 0.75F;
    const float lowest = octet::least(octet::load(bench.tiles[index].total[pass % 2]));
    bench.boxes.set(of_tile::assumed_total(pass), index, usual_drop * lowest);
  }

  /// With few seeds it is quicker to take every cluster for every tile.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_sparse() const { return seed_count() > 6; }

  /// Calls `visit(index, fractions)` for each tile of which a cluster has a share in this pass or the last, in order.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_share(int k, int pass, Visit visit) const {
    const Centre centre = before(k, pass);
    FEDRECO_ROLLED
    for (int first = 0; first < (pass == 0 ? 0 : tile_count()); first += 8) {
      unsigned chosen = (1U << lanes::min(tile_count() - first, 8)) - 1;
      if (is_sparse()) {
        const Octet distance2 =
            distance2_to_box(Points::splat(centre.position), bench.boxes.points(of_tile::low, first),
                             bench.boxes.points(of_tile::high, first));
        chosen &= octet::bits(log_expected(octet::splat(centre.log_energy), distance2) >
                              log_limit(bench.boxes.eight(of_tile::assumed_total(pass), first)));
      }
      for (; chosen != 0; chosen &= chosen - 1) {
        const int index = first + Warp::first_in(chosen);
        const Tile& tile = bench.tiles[index];
        visit(index, fractions(tile, centre, octet::load(tile.total[pass % 2])));
      }
    }
  }

 private:
  /// Only a hit with a smaller total can give a fraction above 1e-7 to a cluster that is ten widths away.
  static constexpr float remote_total = 0x1p-30F;

  /// A fraction below 1e-7 is dropped in the end, so a cluster that expects less than 2^-24 of a total is left out. The
  /// bits of a float are a little less than its logarithm.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T log_limit(T total) {
    return lanes::to_float(lanes::with_bits<lanes::IntOf<T>>(total)) * 0x1p-23F - (127 + 24);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Centre centre_in(int centres, int k) const {
    return {bench.clusters.point(centres, k), bench.clusters.at(centres + 3, k)};
  }

  KOKKOS_FORCEINLINE_FUNCTION static Octet log_expected(Octet log_energy, Octet distance2) {
    return lanes::fnma(octet::splat(falloff), distance2, log_energy);
  }
  /// The maximum with -110, in one instruction: a negative float is lower if its bits are a higher number.
  KOKKOS_FORCEINLINE_FUNCTION static Octet above_underflow(Octet logarithm) {
    return lanes::with_bits<Octet>(lanes::min(lanes::with_bits<octet::Words>(logarithm), octet::Words{} + 0xC2DC0000U));
  }
  KOKKOS_FORCEINLINE_FUNCTION static Octet distance2_to_box(const Points& at, const Points& low, const Points& high) {
    const auto clamped = [](Octet value, Octet least, Octet most) {
      return lanes::min(lanes::max(value, least), most);
    };
    return (at - Points{clamped(at.x, low.x, high.x), clamped(at.y, low.y, high.y), clamped(at.z, low.z, high.z)})
        .norm2();
  }

  /// Lists the clusters that expect more than the limit somewhere in a tile's box, and returns their number.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int list_clusters_near(int tile, int centres, float limit) const {
    const Points low = Points::splat(bench.boxes.point(of_tile::low, tile));
    const Points high = Points::splat(bench.boxes.point(of_tile::high, tile));
    int count = 0;
    Workers::sync();
    FEDRECO_ROLLED
    for (int next = 0; next < seed_count(); next += 8 * Workers::octets) {
      const int first = next + 8 * Workers::member();
      const Octet most = log_expected(bench.clusters.eight(centres + 3, first),
                                      distance2_to_box(bench.clusters.points(centres, first), low, high));
      count = Workers::append(bench.near, count, first,
                              most > limit && octet::lane_numbers() < static_cast<float>(seed_count() - first));
    }
    Workers::sync();
    return count;
  }

  /// Stores what each listed cluster expects in a tile's hits, and returns the total. As one loop, this would be a
  /// longer chain of operations than a CPU can overlap.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Octet expect(const Points& points, int centres, int count) const {
    const std::array<const float*, 4> lists{bench.clusters[centres], bench.clusters[centres + 1],
                                            bench.clusters[centres + 2], bench.clusters[centres + 3]};
    FEDRECO_ROLLED
    for (int i = Workers::member(); i < count; i += Workers::octets) {
      const std::size_t k = bench.near[i];
      const Octet distance2 = (points - Point{lists[0][k], lists[1][k], lists[2][k]}).norm2();
      octet::store(bench.expected[i], above_underflow(log_expected(octet::splat(lists[3][k]), distance2)));
    }
    return Workers::sum(count, [&](int i) {
      const Octet own = lanes::exp2_unclamped(octet::load(bench.expected[i]));
      octet::store(bench.expected[i], own);
      return own;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void hand_out(const Tile& tile, int centres, int count, Octet total,
                                            bool is_remote) const {
    const Octet energy = octet::load(tile.energy);
    const auto add_to_each = [&](Octet factor, auto term_of) {
      FEDRECO_ROLLED
      for (int i = Workers::member(); i < count; i += Workers::octets) {
        Eight& sum = bench.energies[bench.near[i]];
        octet::store(sum, lanes::fma(term_of(i), factor, octet::load(sum)));
      }
    };
    if (is_remote) [[unlikely]] {
      add_to_each(energy, [&](int i) { return fractions(tile, centre_in(centres, bench.near[i]), total); });
    } else {
      add_to_each(energy / total, [&](int i) { return octet::load(bench.expected[i]); });
    }
  }
};

}  // namespace fedreco::calo
