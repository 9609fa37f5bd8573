// Finds the vertices. Both schedules use a team per event, with a thread per track and then per cluster of tracks.

#include <limits>

#include "core/algorithms/radix_sort.hpp"
#include "core/algorithms/scan.hpp"
#include "core/atomics.hpp"
#include "tracking/launch.hpp"
#include "tracking/reconstruct.hpp"
#include "tracking/vertex_fit.hpp"

namespace fedreco::tracking {
namespace {

/// The key that sorts an unused place last.
constexpr float unused = std::numeric_limits<float>::infinity();

/// The passes over one event's tracks.
struct DensityClustering {
  const Team& team;
  std::span<VertexTrack> tracks;
  const VertexConfig& config;

  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_track(Function function) const {
    team_for(team, 0, static_cast<int>(tracks.size()), function);
  }

  /// A CPU thread goes on from the last track's range, which is nearly the same.
  KOKKOS_FORCEINLINE_FUNCTION void find_near(int i) const {
    const float z = tracks[i].z;
    const auto is_too_low = [&](int other) { return !(z - tracks[other].z <= config.max_distance); };
    const auto is_in_reach = [&](int other) { return tracks[other].z - z <= config.max_distance; };
    const int size = static_cast<int>(tracks.size());
    if (on_gpu || team.team_size() > 1 || i == 0) {
      tracks[i].first_near = first_not_before(0, i, is_too_low);
      tracks[i].end_near = first_not_before(i, size, is_in_reach);
      return;
    }
    int first = tracks[i - 1].first_near;
    int end = tracks[i - 1].end_near;
    while (first < i && is_too_low(first)) ++first;
    while (end < size && is_in_reach(end)) ++end;
    tracks[i].first_near = first;
    tracks[i].end_near = end;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_within_reach(int i, Visit visit) const {
    const float z = tracks[i].z;
    const float variance = tracks[i].variance;
    const float most_chi2 = config.max_distance_chi2;
    for (int other = tracks[i].first_near, end = tracks[i].end_near; other < end; ++other) {
      const float distance = lanes::abs(tracks[other].z - z);
      visit(other, distance, distance * distance <= most_chi2 * (variance + tracks[other].variance));
    }
  }

  /// Each track points to the closest denser track near it. Each resulting tree is a cluster.
  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    for_each_track([&](int i) {
      find_near(i);
      if (tracks[i].variance > square(config.max_seed_error)) return;
      int near = 0;
      for_each_within_reach(i, [&](int, float, bool is_near) { near += is_near ? 1 : 0; });
      tracks[i].density = near - 1;
    });
    for_each_track([&](int i) {
      const int density = tracks[i].density;
      // The bits of a distance rise with it, and in a tie the earlier track wins. A minimum needs no branch.
      std::uint64_t closest = std::uint64_t{lanes::with_bits<std::uint32_t>(+unused)} << 32U | i;
      for_each_within_reach(i, [&](int other, float distance, bool is_near) {
        const bool is_denser = tracks[other].density + (other < i ? 1 : 0) > density;
        const auto bits =
            static_cast<std::uint32_t>(choose(both(is_near, is_denser), lanes::with_bits<int>(distance), -1));
        closest = lanes::min(closest, std::uint64_t{bits} << 32U | other);
      });
      tracks[i].parent = static_cast<std::int32_t>(closest);
      tracks[i].first_member = tracks[i].last_member = i;
    });
    for_each_track([&](int i) {
      int root = i;
      while (tracks[root].parent != root) root = tracks[root].parent;
      tracks[i].root = root;
      atomic::lower_to(tracks[root].first_member, i);
      atomic::raise_to(tracks[root].last_member, i);
    });
  }
};

/// The work buffers have one element per track.
struct VertexFinder {
  Tracks tracks;
  DeviceSetup setup;
  DeviceView<const float> z_keys;
  DeviceView<const std::int32_t> by_z;
  DeviceView<VertexTrack> sorted;
  DeviceView<Vertex> vertices;
  DeviceView<float> pt2_keys;
  GivenUp given_up_before;
  DeviceView<std::uint8_t> given_up;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    const auto first = static_cast<int>(tracks.offsets(event));
    const auto end = static_cast<int>(tracks.offsets(event + 1));
    const int chosen = first_not_before(first, end, [&](int i) { return z_keys(first + by_z(i)) != unused; }) - first;
    // At worst, every track is compared with every other.
    const bool too_many = square(static_cast<std::uint64_t>(chosen)) > setup->config.max_tests;
    Kokkos::single(Kokkos::PerTeam(team),
                   [&] { given_up(event) = too_many ? given_up_in_vertices : given_up_before(event); });
    team_for(team, first, end, [&](int i) {
      const int row = first + by_z(i);
      sorted(i) = {tracks.zip(row), tracks.zip_variance(row), square(tracks.pt(row))};
      pt2_keys(i) = unused;
    });
    if (too_many) return;

    const VertexConfig& config = setup->config.vertices;
    const DensityClustering clustering{team, span_of(sorted, first, chosen), config};
    clustering.run();
    clustering.for_each_track([&](int i) {
      if (clustering.tracks[i].root != i || clustering.tracks[i].density < config.min_density) return;
      TrackCluster(clustering.tracks, i, config).make_vertices([&](const Vertex& vertex) {
        vertices(first + vertex.leader) = vertex;
        pt2_keys(first + vertex.leader) = -vertex.sum_pt2;
      });
    });
  }
};

void collect(const ExecSpace& exec, const VertexFinder& finder, Workspace& workspace) {
  const DeviceView<const float> keys = finder.pt2_keys;
  const DeviceView<const std::int64_t> offsets = finder.tracks.offsets;
  const std::size_t events = offsets.size() - 1;
  const auto by_pt2 = radix_sort_segments<sizeof(float), std::int32_t>("fedreco::tracking::vertices::sort_by_pt2", exec,
                                                                       keys, offsets, workspace);
  const auto rows = scan_counts<std::int32_t>(
      "fedreco::tracking::vertices::count", exec, events,
      KOKKOS_LAMBDA(int event) {
        const auto first = static_cast<int>(offsets(event));
        const auto is_vertex = [&](int i) { return keys(first + by_pt2(i)) != unused; };
        return first_not_before(first, static_cast<int>(offsets(event + 1)), is_vertex) - first;
      },
      workspace);
  const auto out = workspace.produce<Vertices>(Vertices::name, events, rows.total);
  const auto rank_of_leader = workspace.take<std::int32_t>(keys.size());
  launch(
      "fedreco::tracking::vertices::offsets", range(exec, events + 1),
      KOKKOS_LAMBDA(int event) { out.offsets(event) = rows.starts(event); });
  launch(
      "fedreco::tracking::vertices::fill", workspace.teams(exec, events, gpu_team), KOKKOS_LAMBDA(const Team& team) {
        const int event = team.league_rank();
        const auto first = static_cast<int>(offsets(event));
        team_for(team, rows.starts(event), rows.starts(event + 1), [&](int row) {
          const int rank = row - rows.starts(event);
          const int place = first + by_pt2(first + rank);
          const Vertex vertex = finder.vertices(place);
          rank_of_leader(place) = rank;
          out.z(row) = vertex.z;
          out.err_z(row) = 1 / lanes::sqrt(vertex.weight);
          out.chi2(row) = vertex.chi2;
          out.ndof(row) = vertex.tracks - 1;
          out.n_tracks(row) = vertex.tracks;
          out.sum_pt2(row) = vertex.sum_pt2;
        });
        team_for(team, first, static_cast<int>(offsets(event + 1)), [&](int i) {
          const int leader = finder.sorted(i).leader;
          if (leader != no_row) finder.tracks.vertex(first + finder.by_z(i)) = rank_of_leader(first + leader);
        });
      });
}

}  // namespace

GivenUp find_vertices(const ExecSpace& exec, const FoundTracks& found, const DeviceSetup& setup, Workspace& workspace) {
  const Tracks tracks = found.tracks;
  const std::size_t count = tracks.pt.size();
  const auto z_keys = workspace.take<float>(count);
  launch(
      "fedreco::tracking::vertices::choose_tracks", range(exec, count), KOKKOS_LAMBDA(int row) {
        const VertexConfig& config = setup->config.vertices;
        z_keys(row) =
            tracks.n_hits(row) >= config.min_hits && tracks.pt(row) >= config.min_pt ? tracks.zip(row) : +unused;
      });
  const VertexFinder finder{tracks,
                            setup,
                            z_keys,
                            radix_sort_segments<sizeof(float), std::int32_t, float>(
                                "fedreco::tracking::vertices::sort_by_z", exec, z_keys, tracks.offsets, workspace),
                            workspace.take<VertexTrack>(count),
                            workspace.take<Vertex>(count),
                            workspace.take<float>(count),
                            found.given_up,
                            workspace.take<std::uint8_t>(found.given_up.size())};
  launch("fedreco::tracking::vertices::find", workspace.teams(exec, found.given_up.size(), gpu_team), finder);
  collect(exec, finder, workspace);
  return finder.given_up;
}

}  // namespace fedreco::tracking
