#include "calo/depths.hpp"

#include "core/algorithms/group_by.hpp"
#include "core/event_places.hpp"

namespace fedreco::calo {
namespace {

/// A cluster's direction, and the squares of its widths.
struct alignas(16) Spot {
  float eta;
  float phi;
  float eta_width2;
  float phi_width2;
};

// The clusters of each depth are sorted into bins of eta.
constexpr int eta_bins = 64;
constexpr int bin_count = he_depths * eta_bins;

KOKKOS_INLINE_FUNCTION int bin_of(int depth, float eta) {
  return (depth - 1) * eta_bins +
         static_cast<int>(lanes::min(lanes::max(10 * eta + eta_bins / 2.0F, 0.0F), eta_bins - 1.0F));
}

/// The work of one team on one event.
struct EventDepths {
  const Team& team;
  std::span<const Cluster> clusters;
  std::span<std::int32_t> bins;
  std::span<std::int32_t> widest;  ///< By depth: the bits of the largest eta_width2.
  std::span<Spot> spots;           ///< In the order of the bins.
  std::span<std::uint16_t> keys;
  std::span<std::int32_t> order;
  std::span<std::int32_t> parents;
  std::span<std::int32_t> starts;
  std::span<std::uint64_t> leaders;

  [[nodiscard]] KOKKOS_FUNCTION int size() const { return static_cast<int>(clusters.size()); }

  KOKKOS_FUNCTION void sort_into_bins() const {
    const Atomics atomics(team);
    team_for(team, 0, he_depths, [&](int depth) { widest[depth] = 0; });
    team_for(team, 0, size(), [&](int i) {
      keys[i] = static_cast<std::uint16_t>(bin_of(static_cast<int>(clusters[i].depth), clusters[i].eta));
      atomics.raise_to(widest[keys[i] / eta_bins],
                       lanes::with_bits<std::int32_t>(clusters[i].eta_width * clusters[i].eta_width));
    });
    group_by(team, keys.first(size()), bins, order, parents);
    team_for(team, 0, size(), [&](int i) {
      const Cluster& own = clusters[order[i]];
      spots[i] = {own.eta, own.phi, own.eta_width * own.eta_width, own.phi_width * own.phi_width};
    });
  }

  /// Of the clusters in front that overlap this one, returns the nearest in depth, then in direction, and then the one
  /// with most energy. If there is none, it returns the cluster itself.
  [[nodiscard]] KOKKOS_FUNCTION int cluster_in_front(int sorted) const {
    constexpr float most_sigmas2 = 4;
    const Spot own = load_wide(spots[sorted]);
    int best = -1;
    float best_distance = 2 * most_sigmas2;
    for (int depth = keys[order[sorted]] / eta_bins; depth >= 1 && best < 0; --depth) {
      const float window =
          lanes::sqrt(1.001F * most_sigmas2 * (own.eta_width2 + lanes::with_bits<float>(widest[depth - 1])));
      const int end = bins[bin_of(depth, own.eta + window) + 1];
      for (int i = bins[bin_of(depth, own.eta - window)]; i < end; ++i) {
        const Spot other = load_wide(spots[i]);
        const float phi_gap = azimuth_gap(own.phi - other.phi);
        if (phi_gap * phi_gap >= most_sigmas2 * (own.phi_width2 + other.phi_width2)) [[likely]]
          continue;
        const float in_eta = (own.eta - other.eta) * (own.eta - other.eta) / (own.eta_width2 + other.eta_width2);
        const float distance = in_eta + phi_gap * phi_gap / (own.phi_width2 + other.phi_width2);
        if (in_eta >= most_sigmas2 || distance > best_distance) continue;
        if (best >= 0 && distance == best_distance && clusters[order[i]].energy <= clusters[best].energy) continue;
        best = order[i];
        best_distance = distance;
      }
    }
    return best < 0 ? order[sorted] : best;
  }

  /// Gives each tree of links a row, in the order of their most energetic seeds, and returns the number of trees.
  KOKKOS_FUNCTION int number_trees(std::span<std::int32_t> joined_in) const {
    const Atomics atomics(team);
    team_for(team, 0, size(), [&](int i) {
      parents[order[i]] = cluster_in_front(i);
      leaders[i] = 0;
    });
    team_for(team, 0, size(), [&](int i) {
      int root = parents[i];
      while (parents[root] != root) root = parents[root];
      joined_in[i] = root;
      const auto energy = lanes::with_bits<std::uint32_t>(clusters[i].seed_energy);
      atomics.raise_to(leaders[root], std::uint64_t{energy} << 32U | ~static_cast<std::uint32_t>(i));
    });
    const auto leader_of = [&](int i) { return static_cast<int>(~static_cast<std::uint32_t>(leaders[joined_in[i]])); };
    const int trees = team_enumerate(
        team, size(), [&](int i) { return leader_of(i) == i ? 1 : 0; },
        [&](int i, int before) { parents[i] = before; });
    team_for(team, 0, size(), [&](int i) {
      joined_in[i] = parents[leader_of(i)];
      keys[i] = static_cast<std::uint16_t>(joined_in[i]);
    });
    return trees;
  }

  /// As in CMSSW, a cluster without links keeps its position, and a hit that two members share counts twice.
  [[nodiscard]] KOKKOS_FUNCTION Cluster sum_of(std::span<const std::int32_t> members) const {
    const Cluster& first = clusters[members[0]];
    if (members.size() == 1) return first;
    Cluster sum{};
    FEDRECO_ROLLED
    for (const int member : members) {
      const Cluster& own = clusters[member];
      sum.seed = own.seed_energy > sum.seed_energy ? own.seed : sum.seed;
      sum.seed_energy = lanes::max(own.seed_energy, sum.seed_energy);
      sum.energy += own.energy;
      sum.hits += own.hits;
      sum.time_weight += own.time_weight;
      sum.weighted_time += own.weighted_time;
      sum.weight += own.weight;
      sum.position = sum.position + (own.mean_of_all - first.mean_of_all) * own.weight;
      sum.depth += (own.depth - first.depth) * own.weight;
    }
    sum.position = first.mean_of_all + sum.position * (1 / sum.weight);
    sum.depth = first.depth + sum.depth / sum.weight;
    return sum;
  }
};

struct JoinDepths {
  DeviceView<const Cluster> clusters;
  DeviceView<const TopoCounts> before;
  DeviceView<Cluster> joined;
  DeviceView<std::int32_t> counts;
  DeviceView<std::int32_t> joined_in;
  DeviceView<std::int32_t> order;

  EventPlaces layout;
  DeviceView<Spot> spots;
  DeviceView<std::uint16_t> keys;
  DeviceView<std::int32_t> parents;
  DeviceView<std::int32_t> starts;
  DeviceView<std::uint64_t> leaders;

  FEDRECO_FLATTEN KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    const int first = before(event).seeds;
    const int size = before(event + 1).seeds - first;
    const auto own = [&](const auto& buffer) { return layout.of(buffer, event, first, size); };
    const auto shared = take_scratch<std::int32_t>(team, bin_count + 1 + he_depths);
    const EventDepths depths{team,
                             span_of(clusters, first, size),
                             shared.first(bin_count + 1),
                             shared.last(he_depths),
                             own(spots),
                             own(keys),
                             span_of(order, first, size),
                             own(parents),
                             own(starts),
                             own(leaders)};
    depths.sort_into_bins();
    const int trees = depths.number_trees(span_of(joined_in, first, size));
    group_by(team, depths.keys.first(size), depths.starts.first(trees + 1), depths.order, depths.parents);
    team_for(team, 0, trees, [&](int tree) {
      const int begin = depths.starts[tree];
      store_wide(joined(first + tree), depths.sum_of(depths.order.subspan(begin, depths.starts[tree + 1] - begin)));
    });
    if (team.team_rank() == 0) counts(event) = trees;
  }
};

}  // namespace

Joined join_depths(const ExecSpace& exec, DeviceView<const Cluster> clusters, const Offsets<TopoCounts>& counts,
                   Workspace& workspace) {
  const std::size_t events = counts.starts.size() - 1;
  const EventPlaces layout(exec, events, clusters.size());
  const JoinDepths kernel{clusters,
                          counts.starts,
                          workspace.take<Cluster>(clusters.size()),
                          workspace.take<std::int32_t>(events),
                          workspace.take<std::int32_t>(clusters.size()),
                          workspace.take<std::int32_t>(clusters.size()),
                          layout,
                          layout.take<Spot>(workspace),
                          layout.take<std::uint16_t>(workspace),
                          layout.take<std::int32_t>(workspace),
                          layout.take<std::int32_t>(workspace),
                          layout.take<std::uint64_t>(workspace)};
  TeamPolicy policy = workspace.teams(exec, events, 128);
  policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes_for<std::int32_t>(bin_count + 1 + he_depths) +
                                             2 * group_by_scratch_bytes(policy.team_size())));
  launch("fedreco::calo::join_depths", policy, kernel);
  return {kernel.joined, kernel.counts, kernel.joined_in, kernel.order};
}

}  // namespace fedreco::calo
