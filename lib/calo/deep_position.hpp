#pragma once

// The final position of an ECAL cluster. Each crystal counts at the depth of the shower along its axis, with a weight
// that grows with the logarithm of its share of the cluster's energy.

#include "calo/sharing.hpp"

namespace fedreco::calo {

/// The depth counts from the front face of the crystal with the largest share, which is nearly always the seed. This
/// gives it from the seed's.
template <class Workers>
KOKKOS_FORCEINLINE_FUNCTION float depth_from_seed(const Sharing<Calorimeter::ecal, Workers>& sharing, int k, int pass,
                                                  Octet largest) {
  const Member& member = sharing.members[k];
  const CellPosition& seed = sharing.cells.positions(member.place);
  float distance = seed.detail[3];
  float z = seed.front.z;
  if (octet::bits(largest > member.energy) != 0) [[unlikely]] {
    const float most = octet::most(largest);
    sharing.for_each_share(k, pass, [&](int index, Octet fractions) {
      const Tile& tile = sharing.bench.tiles[index];
      const unsigned is_largest = octet::bits(fractions * octet::load(tile.energy) == most);
      if (is_largest == 0) return;
      distance = tile.detail[3][Warp::first_in(is_largest)];
      z = tile.position[2][Warp::first_in(is_largest)] + sharing.origin.z;
    });
  }
  return shower_depth(sharing.after(k, pass).log_energy, member.place < ecal::barrel_places, z / distance) +
         (distance - seed.detail[3]);
}

/// The position after this pass or the last, from the seed's front face.
template <class Workers>
KOKKOS_FORCEINLINE_FUNCTION Point deep_shift(const Sharing<Calorimeter::ecal, Workers>& sharing, int k, int pass) {
  const CellPosition& seed = sharing.cells.positions(sharing.members[k].place);
  const Point seed_position = sharing.bench.clusters.point(of_cluster::seed, k);
  const float log_cutoff = sharing.after(k, pass).log_energy - 4.2F * std::numbers::log2e_v<float>;
  // If no crystal has enough of the energy to get a weight, the shares themselves are the weights.
  for (bool is_linear = false;; is_linear = true) {
    const auto weight_of = [&](auto share) {
      return is_linear ? share : lanes::max(lanes::log2(share) - log_cutoff, decltype(share){});
    };
    Octet weights{};
    Octet largest{};
    Points fronts;
    Points axes;
    sharing.for_each_share(k, pass, [&](int index, Octet fractions) {
      const Tile& tile = sharing.bench.tiles[index];
      const Octet share = fractions * octet::load(tile.energy);
      const Octet weight = weight_of(share);
      const Points axis = Points::load(tile.detail.data());
      largest = lanes::max(share, largest);
      weights += weight;
      axes = axes.plus(weight, axis);
      fronts =
          fronts.plus(weight, (tile.points() - seed_position).plus(seed.detail[3] - octet::load(tile.detail[3]), axis));
    });
    const float seed_weight = weight_of(sharing.members[k].energy);
    const float weight = seed_weight + octet::sum(weights);
    if (weight == 0 && !is_linear) continue;
    const float depth = depth_from_seed(sharing, k, pass, largest);
    const Point seed_axis{seed.detail[0], seed.detail[1], seed.detail[2]};
    return (fronts.plus(octet::splat(depth), axes).sum() + seed_axis * (seed_weight * depth)) * (1 / weight);
  }
}

}  // namespace fedreco::calo
