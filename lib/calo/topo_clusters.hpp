#pragma once

// Repeats the passes over one topological cluster until its clusters stand still, and then measures them.

#include "calo/deep_position.hpp"
#include "calo/plain_position.hpp"
#include "hcal/hit.hpp"

namespace fedreco::calo {

/// The passes after `done`, up to `last`. All that a pass leaves for the next is on the bench, so work can pause there.
struct Passes {
  static constexpr int most = 50;
  int done = 0;
  int last = most;
};

template <Calorimeter Which, class Workers>
class TopoClusters {
 public:
  using Shared = Sharing<Which, Workers>;

  KOKKOS_FORCEINLINE_FUNCTION TopoClusters(const Shared& sharing, Passes passes)
      : sharing_(sharing), pass_(passes.done), is_done_(sharing.tile_count() == 0) {
    const PlainPositions positions(sharing);
    const bool is_lone = sharing.seed_count() == 1;
    if (pass_ == 0) {
      for_each(sharing.tile_count(), 1, [&](int tile) { sharing.fill(tile); });
      for_each(sharing.seed_count(), 8, [&](int first) { positions.plant(first); });
    }
    while (!is_done_ && pass_ < passes.last) {
      ++pass_;
      FEDRECO_ROLLED
      for (int tile = 0; tile < sharing.tile_count(); ++tile) sharing.share(tile, pass_);
      Workers::sync();
      if (sharing.is_sparse()) for_each(sharing.tile_count(), 1, [&](int tile) { sharing.note_totals(tile, pass_); });
      is_done_ = is_lone && pass_ == 1 && is_compact();
      for_each(sharing.seed_count(), 8, [&](int first) {
        is_lone ? positions.move_lone(pass_, !(is_done_ && Shared::is_ecal)) : positions.move(first, pass_);
      });
      is_done_ = is_done_ || pass_ == Passes::most || !any_has_moved();
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_done() const { return is_done_; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Cluster measure(int k, std::uint32_t detid) const {
    const Member seed = sharing_.members[k];
    const CellPosition& cell = sharing_.cells.positions(seed.place);
    Cluster cluster{};
    cluster.seed = detid;
    cluster.seed_energy = seed.energy;
    cluster.position = cell.front + final_shift(k, pass_);
    if constexpr (!Shared::is_ecal) {
      cluster.depth = static_cast<float>(hcal::CellId::of_raw(detid).depth);
      cluster.eta = cluster.position.eta();
      cluster.phi = cluster.position.phi();
    }
    Sums<Octet> sums{};
    MeanOfAll mean(sharing_.bench.clusters, k);  // NOLINT(misc-const-correctness): the HCAL changes it.
    int hits = 1;
    for_each_share(k, [&](const Tile& tile, int /*first_member*/, Octet fractions) {
      hits += Warp::count(octet::bits(fractions > 0.0F));
      if constexpr (!Shared::is_ecal) mean.add(tile, fractions);
      sums.add(cluster, fractions, octet::load(tile.energy), octet::load(tile.time), tile.detail);
    });
    Sums<float> all{octet::sum(sums.energy), octet::sum(sums.time_weight), octet::sum(sums.weighted_time), 0, 0};
    if constexpr (!Shared::is_ecal) {
      cluster.weight = mean.weight();
      cluster.mean_of_all = cell.front + mean.shift();
      all.eta_gaps = octet::sum(sums.eta_gaps);
      all.phi_gaps = octet::sum(sums.phi_gaps);
    }
    all.add(cluster, 1, seed.energy, seed.time, cell.detail);
    constexpr float least_width = 0.1F;
    cluster.energy = all.energy;
    cluster.hits = hits;
    cluster.time_weight = all.time_weight;
    cluster.weighted_time = all.weighted_time;
    cluster.eta_width = lanes::max(all.eta_gaps / all.energy, least_width);
    cluster.phi_width = lanes::max(all.phi_gaps / all.energy, least_width);
    return cluster;
  }

  /// Writes a cluster's fractions from a row on, starting with its seed.
  KOKKOS_FORCEINLINE_FUNCTION void list(int k, std::int32_t cluster, std::size_t row,
                                        const FractionRows& columns) const {
    const auto write = [&](std::size_t at, int member, float fraction) {
      columns.cluster(at) = cluster;
      columns.hit(at) = sharing_.members[member].row;
      columns.fraction(at) = fraction;
    };
    if (octet::lane() == 0) write(row, k, 1);
    for_each_share(k, [&](const Tile& /*tile*/, int first_member, Octet fractions) {
      const unsigned kept = octet::bits(fractions > 0.0F);
      octet::for_each_lane([&](int lane) {
        if ((kept >> lane & 1U) == 0) return;
        write(row + Warp::count(kept << (31 - lane)), first_member + lane, lanes::in_lane(fractions, lane));
      });
      row += Warp::count(kept);
    });
  }

 private:
  template <class T>
  struct Sums {
    T energy;
    T time_weight;
    T weighted_time;
    T eta_gaps;
    T phi_gaps;

    template <class Detail>
    KOKKOS_FORCEINLINE_FUNCTION void add(const Cluster& cluster, T fraction, T hit_energy, T time,
                                         const Detail& detail) {
      const T share = fraction * hit_energy;
      const T weight = time > hcal::no_value ? share * hit_energy : T{};
      energy += share;
      time_weight += weight;
      weighted_time += weight * time;
      if constexpr (!Shared::is_ecal) {
        eta_gaps += share * lanes::abs(value_of(detail[0]) - cluster.eta);
        phi_gaps += share * azimuth_gap(value_of(detail[1]) - cluster.phi);
      }
    }
    KOKKOS_FORCEINLINE_FUNCTION static Octet value_of(const Eight& values) { return octet::load(values); }
    KOKKOS_FORCEINLINE_FUNCTION static float value_of(float value) { return value; }
  };

  /// A lone seed keeps all hits within 4.5 widths of it, wherever among them its cluster moves.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_compact() const {
    Octet farthest{};
    FEDRECO_ROLLED
    for (const Tile& tile : sharing_.bench.tiles) farthest = lanes::max(tile.points().norm2(), farthest);
    return octet::bits(farthest > 4.5F * 4.5F * Shared::shower_width * Shared::shower_width) == 0;
  }

  /// The crew's octets share the indices below `count` that are multiples of `step`.
  template <class Work>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each(int count, int step, Work work) {
    FEDRECO_ROLLED
    for (int i = step * Workers::member(); i < count; i += step * Workers::octets) work(i);
    Workers::sync();
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_share(int k, Visit visit) const {
    constexpr float least_fraction = 1e-7F;
    sharing_.for_each_share(k, pass_, [&](int index, Octet fractions) {
      visit(sharing_.bench.tiles[index], sharing_.seed_count() + tile_hits * index,
            fractions > least_fraction ? fractions : Octet{});
    });
  }

  /// The final position after this pass or the last one, from the seed.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point final_shift(int k, int pass) const {
    const Lists& lists = sharing_.bench.clusters;
    if constexpr (Shared::is_ecal) {
      return lists.at(of_cluster::shift_pass, k) == static_cast<float>(pass) ? lists.point(of_cluster::shift, k)
                                                                             : deep_shift(sharing_, k, pass);
    } else {
      return sharing_.after(k, pass).position - lists.point(of_cluster::seed, k);
    }
  }

  /// Whether a cluster's final position has moved by more than CMSSW's tolerance in eta and phi.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_moved(int k) const {
    const auto others = static_cast<float>(lanes::max(sharing_.seed_count() - 1, 1));
    const float tolerance = 1e-8F * others * others;
    const Lists& lists = sharing_.bench.clusters;
    Point earlier;
    Point shift;
    FEDRECO_ROLLED
    for (int pass = pass_ - 1; pass <= pass_; ++pass) earlier = std::exchange(shift, final_shift(k, pass));
    if constexpr (Shared::is_ecal) {
      Crew<1>::sync();
      lists.set(of_cluster::shift, k, shift);
      lists.set(of_cluster::shift_pass, k, static_cast<float>(pass_));
    }
    const Point at = sharing_.origin + lists.point(of_cluster::seed, k) + shift;
    const Point step =
        Shared::is_ecal || sharing_.seed_count() == 1 ? shift - earlier : lists.point(of_cluster::step, k);
    // These are the steps in phi and in eta, times factors that save the divisions.
    const float around = at.x * step.y - at.y * step.x;
    const float along = at.across2() * step.z - at.z * (at.x * step.x + at.y * step.y);
    const float limit = tolerance * at.across2();
    return along * along > (limit * limit - around * around) * at.norm2();
  }

  /// One cluster that moves is enough, and that is most often the one that moved in the last pass.
  KOKKOS_FORCEINLINE_FUNCTION bool any_has_moved() {
    const int count = sharing_.seed_count();
    const auto wrapped = [count](int k) { return k < count ? k : k - count; };
    FEDRECO_ROLLED
    for (int tried = 0; tried < count; tried += Workers::octets) {
      const bool moved = tried + Workers::member() < count && has_moved(wrapped(mover_ + Workers::member()));
      Workers::sync();
      if (Workers::any(moved)) return true;
      mover_ = wrapped(mover_ + lanes::min(Workers::octets, count));
    }
    return false;
  }

  const Shared& sharing_;
  int pass_;
  bool is_done_;
  int mover_ = 0;
};

}  // namespace fedreco::calo
