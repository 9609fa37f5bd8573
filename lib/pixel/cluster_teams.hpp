#pragma once

// The team schedule. A module has about 21 digis, too few to fill even a warp. So a team takes a whole segment of about
// twenty modules, with a thread for each digi. The team first sorts the digis. Duplicates are then adjacent, neighbours
// are close together, and the clusters are in their final order. Nothing here depends on the size of a warp.

#include <Kokkos_NestedSort.hpp>

#include "core/algorithms/union_find.hpp"
#include "core/atomics.hpp"
#include "pixel/morphing.hpp"
#include "pixel/neighbours.hpp"
#include "pixel/raw_source.hpp"

namespace fedreco::pixel {

inline constexpr int gpu_team_size = 128;
// This holds a FED of 2,000 words, three times the mean at pile-up 60. With more scratch memory, fewer teams would fit
// on a multiprocessor. On a CPU, Kokkos allows 32 KiB, which must also hold the buckets.
inline constexpr std::size_t max_scratch_bytes = on_gpu ? 32'000 : 28'000;
// Larger segments use a general sort: sorting a bucket takes quadratic time, and damaged data may put all digis in one.
inline constexpr int max_digis_for_buckets = 16'384;

// These values replace the key of a word that gives no digi. The second means that the word gets an error record.
inline constexpr std::int32_t no_digi = -1;
inline constexpr std::int32_t error_word = -2;

/// A team's working memory. Each list has an element for each word of the segment. The lists are in scratch memory if
/// they fit, and otherwise in global memory.
struct TeamLists {
  static constexpr std::size_t count = 4;
  std::int32_t* keys;
  std::int32_t* signals;
  std::int32_t* parents;  ///< `parents` and `work` also hold the digis while they are being moved.
  std::int32_t* work;

  KOKKOS_FUNCTION explicit TeamLists(std::span<std::int32_t> all)
      : keys(all.data()),
        signals(keys + all.size() / count),
        parents(signals + all.size() / count),
        work(parents + all.size() / count) {}
};

/// These are always in scratch memory, whatever the size of the segment.
struct TeamCounters {
  std::array<std::int32_t, sort_buckets> buckets;
  std::int32_t has_errors;
  std::int32_t has_duplicates;
};

KOKKOS_INLINE_FUNCTION Digi unpack_word(const RawSource& source, int index, const FedCabling& cabling,
                                        std::int32_t word) {
  const auto [key, is_pixel] = decode(word, cabling.entries[slot_of(word)]);
  if (is_pixel == 0) return {source.error_record(index, word).type == ErrorType::none ? no_digi : error_word, 0};
  std::int32_t codes = source.conditions.gains.gain_codes(gain_cell(key));
  if (!source.conditions.gains.first_pixels.empty()) codes = source.conditions.gains.with_own_pedestal(key, codes);
  if (!is_alive(codes)) return {no_digi, 0};
  return {key,
          make_signal(adc_field(word), to_electrons(key, adc_field(word), codes, source.conditions.gains.calibration))};
}

/// Calls `take(i, digi)` for each word, and records the errors.
template <class Take>
KOKKOS_FORCEINLINE_FUNCTION void load_digis(const Team& team, const RawSource& source, const Segment& /*segment*/,
                                            const TeamLists& lists, TeamCounters& counters, Take take) {
  const int first = team.league_rank();
  const int end = first + source.parts(first);
  for (int index = first, start = 0; index < end; ++index) {
    const auto words = source.words(source.payload(index));
    const FedCabling cabling = source.cabling(index);
    team_for(team, 0, static_cast<int>(words.size()), [&](int i) {
      const Digi digi = unpack_word(source, index, cabling, words[i]);
      if (digi.key == error_word) store_relaxed(counters.has_errors, 1);
      take(start + i, digi);
    });
    start += static_cast<int>(words.size());
  }
  // This is a second loop, because all threads must read the same `has_errors`.
  for (int index = first, start = 0; index < end; ++index) {
    int errors = 0;
    if (counters.has_errors != 0) {
      const Segment payload = source.payload(index);
      const std::int32_t* const keys = lists.keys + start;
      errors = team_enumerate(
          team, static_cast<int>(payload.size), [&](int i) { return keys[i] == error_word ? 1 : 0; },
          [&](int i, int before) {
            if (keys[i] == error_word) source.error_words(payload.first_slot + before) = source.words(payload)[i];
          });
      start += static_cast<int>(payload.size);
    }
    Kokkos::single(Kokkos::PerTeam(team), [&] { source.error_counts(index) = errors; });
  }
}

/// Leaves the segment's digis in `keys` and `signals`, sorted by key, and returns their number.
template <class Source>
KOKKOS_FORCEINLINE_FUNCTION int load_sorted(const Team& team, const Source& source, const Segment& segment,
                                            const TeamLists& lists, TeamCounters& counters) {
  std::int32_t* const ends = counters.buckets.data();
  const auto bucket_of = [&](std::int32_t key) { return source.buckets_of(module_of(key)).of_key(key); };
  Kokkos::single(Kokkos::PerTeam(team), [&] { counters.has_errors = counters.has_duplicates = 0; });
  team_for(team, 0, sort_buckets, [&](int bucket) { ends[bucket] = 0; });
  load_digis(team, source, segment, lists, counters, [&](int i, Digi digi) {
    lists.keys[i] = digi.key;
    lists.signals[i] = digi.signal;
    if (digi.key >= 0) atomic::increment(ends[bucket_of(digi.key)]);
  });
  const int size = team_enumerate(
      team, sort_buckets, [&](int bucket) { return ends[bucket]; },
      [&](int bucket, int before) { ends[bucket] = before; });
  team_for(team, 0, static_cast<int>(segment.size), [&](int i) {
    const std::int32_t key = lists.keys[i];
    if (key < 0) return;
    const int place = atomic::fetch_add(ends[bucket_of(key)], 1);
    lists.parents[place] = key;
    lists.work[place] = lists.signals[i];
  });
  // The order of equal keys depends on the threads. That is harmless, because all duplicates are dropped.
  const bool is_large = size > max_digis_for_buckets;
  team_for(team, 0, size, [&](int i) {
    const std::int32_t key = lists.parents[i];
    int place = i;
    if (!is_large) {
      const int bucket = bucket_of(key);
      const int end = ends[bucket];
      place = bucket == 0 ? 0 : ends[bucket - 1];
      FEDRECO_ROLLED
      for (int other = place; other < end; ++other) place += lists.parents[other] < key + (other < i ? 1 : 0) ? 1 : 0;
    }
    lists.keys[place] = key;
    lists.signals[place] = lists.work[i];
  });
  if (is_large) {
    const auto view = [&](std::int32_t* list) {
      return as_view<Kokkos::AnonymousSpace>(std::span<std::int32_t>(list, size));
    };
    Kokkos::Experimental::sort_by_key_team(team, view(lists.keys), view(lists.signals));
    team.team_barrier();
  }
  return size;
}

struct MeasuredCluster {
  StagedCluster cluster;
  EdgeCharges edges;
};

/// The passes over a segment's sorted digis.
template <bool Morphing>
struct SortedSegment {
  const Team& team;
  TeamLists lists;
  int size;
  std::uint32_t first_slot;
  std::span<StagedModule> modules;

  KOKKOS_FORCEINLINE_FUNCTION void drop_duplicates(TeamCounters& counters) {
    const std::int32_t* const keys = lists.keys;
    team_for(team, 1, Kokkos::max(size, 1), [&](int i) {
      if (keys[i - 1] == keys[i]) store_relaxed(counters.has_duplicates, 1);
    });
    if (counters.has_duplicates == 0) return;
    const auto is_single = [&](int i) {
      return (i == 0 || keys[i - 1] != keys[i]) && (i + 1 == size || keys[i + 1] != keys[i]) ? 1 : 0;
    };
    size = team_enumerate(team, size, is_single, [&](int i, int before) {
      if (is_single(i) == 0) {
        atomic::increment(modules[module_of(keys[i])].duplicates);
      } else {
        lists.parents[before] = keys[i];
        lists.work[before] = lists.signals[i];
      }
    });
    Kokkos::kokkos_swap(lists.keys, lists.parents);
    Kokkos::kokkos_swap(lists.signals, lists.work);
  }

  /// Gives each digi one earlier neighbour as its parent, and notes in `work` a second one that it must join.
  template <class IsWeak>
  KOKKOS_FORCEINLINE_FUNCTION void choose_parents(IsWeak is_weak) const {
    // A digi's earlier neighbours touch each other, with one exception: (row + 1, col - 1) may be apart from the rest
    // if (row, col - 1) is empty. So a digi joins at most two sets, and joining the first needs no atomic.
    team_for(team, 0, size, [&](int i) {
      const std::int32_t highest = lists.keys[i] - key_column_step + 1;
      int first = i;
      int second = -1;
      int previous = i;
      for_each_earlier_neighbour(
          i, [&](int k) { return lists.keys[k]; },
          [&](int other) {
            if (is_weak(i) || is_weak(other)) return;
            if (lists.keys[other] == highest && lists.keys[previous] != highest - 1 && first != i) {
              second = other;
            } else {
              first = Kokkos::min(first, other);
            }
            previous = other;
          });
      lists.parents[i] = first;
      lists.work[i] = second;
    });
  }

  /// Sets each digi's parent to the index of its cluster's lowest pixel, which is called the root.
  KOKKOS_FORCEINLINE_FUNCTION void label(const ChargeCuts& cuts) const {
    if (cuts.may_be_weak()) {
      choose_parents([&](int i) { return cuts.is_weak(lists.signals[i]); });
    } else {
      choose_parents([](int /*i*/) { return false; });
    }
    const UnionFind sets{{lists.parents, static_cast<std::size_t>(size)}};
    team_for(team, 0, size, [&](int i) {
      if (lists.work[i] >= 0) sets.unite(i, lists.work[i]);
    });
    team_for(team, 0, size, [&](int i) { sets.flatten(i); });
    if constexpr (Morphing) morph(sets);
  }

  KOKKOS_FORCEINLINE_FUNCTION void morph(const UnionFind& sets) const {
    team_for(team, 0, size, [&](int i) {
      if (!is_morphed(module_of(lists.keys[i]))) return;
      // Another thread may change a parent after it is read here. At worst that causes an unnecessary union.
      const std::int32_t own = load_relaxed(lists.parents[i]);
      for_each_earlier_link(
          i, lists.keys, size, [&](int other) { return load_relaxed(lists.parents[other]) != own; },
          [&](int other) { sets.unite(i, other); });
    });
    team_for(team, 0, size, [&](int i) {
      if (is_morphed(module_of(lists.keys[i]))) sets.flatten(i);
    });
  }

  /// A cluster's digis come after its root, in nearby columns. So one thread can sum them, without atomics or buffers.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION MeasuredCluster measure(int root) const {
    const std::int32_t root_key = lists.keys[root];
    const std::int32_t root_electrons = electrons_of(lists.signals[root]);
    auto charge = static_cast<std::uint32_t>(root_electrons);
    std::uint32_t pixels = 1;
    std::int32_t min_row = row_of(root_key);
    std::int32_t max_row = min_row;
    std::int32_t column_end = root_key | (key_column_step - 1);
    EdgeCharges edges{root_electrons, root_electrons, root_electrons, root_electrons};
    const std::int32_t reach = key_column_step * (Morphing && is_morphed(module_of(root_key)) ? morphing_reach : 1);
    FEDRECO_ROLLED
    for (int i = root + 1; i < size && lists.keys[i] <= column_end + reach; ++i) {
      if (lists.parents[i] != root) continue;
      const std::int32_t key = lists.keys[i];
      const std::int32_t row = row_of(key);
      const std::int32_t electrons = electrons_of(lists.signals[i]);
      charge = add_charge(charge, electrons);
      ++pixels;
      edges.min_row = (row < min_row ? 0 : edges.min_row) + (row <= min_row ? electrons : 0);
      edges.max_row = (row > max_row ? 0 : edges.max_row) + (row >= max_row ? electrons : 0);
      edges.min_col += key <= (root_key | (key_column_step - 1)) ? electrons : 0;
      edges.max_col = (key > column_end ? 0 : edges.max_col) + electrons;
      min_row = Kokkos::min(min_row, row);
      max_row = Kokkos::max(max_row, row);
      column_end = key | (key_column_step - 1);
    }
    return {{charge, pixels, make_box(min_row, max_row, col_of(column_end)), root_key}, edges};
  }

  /// A root's parent is overwritten with its cluster's slot (or no_cluster), encoded as a negative number. This
  /// function both encodes and decodes.
  static constexpr std::int32_t flipped(std::int32_t cluster) { return -2 - cluster; }

  /// Measures each cluster in one thread, and stages those that pass the charge cut.
  KOKKOS_FORCEINLINE_FUNCTION void stage_clusters(const ChargeCuts& cuts, const Staging& staging) const {
    std::int32_t* const roots = lists.work;
    const int count = team_enumerate(
        team, size, [&](int i) { return lists.parents[i] == i ? 1 : 0; },
        [&](int i, int before) {
          if (lists.parents[i] == i) roots[before] = i;
        });
    std::uint32_t next_slot = first_slot;
    for (int first = 0; first < count; first += team.team_size()) {
      const int k = first + team.team_rank();
      const MeasuredCluster found = k < count ? measure(roots[k]) : MeasuredCluster{};
      const std::int32_t key = found.cluster.key;
      const bool kept = k < count && found.cluster.charge >= static_cast<std::uint32_t>(cuts.of_key(key));
      const Kokkos::pair<int, int> sums = team_sums(team, kept ? 1 : 0);
      const std::uint32_t slot = next_slot + sums.first;
      next_slot += sums.second;
      if (k >= count) continue;
      // This is safe to overwrite, because `measure` reads only the digis after its own root.
      lists.parents[roots[k]] = flipped(kept ? static_cast<std::int32_t>(slot) : no_cluster);
      if (kept) store_wide(staging.clusters(slot), found.cluster);
      if (kept && !staging.edges.empty()) store_wide(staging.edges(slot), found.edges);
      // A module's first digi is a root.
      StagedModule& slots = modules[module_of(key)];
      if (k == 0 || module_of(lists.keys[roots[k - 1]]) != module_of(key)) {
        slots.first_cluster = slot;
        slots.first_digi = first_slot + roots[k];
      }
      if (k + 1 == count || module_of(lists.keys[roots[k + 1]]) != module_of(key)) {
        slots.end_cluster = slot + (kept ? 1 : 0);
        slots.end_digi = first_slot + (k + 1 == count ? size : roots[k + 1]);
      }
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage_digis(const DeviceView<StagedDigi>& staged) const {
    team_for(team, 0, size, [&](int i) {
      const std::int32_t parent = lists.parents[i];
      staged(first_slot + i) = {{lists.keys[i], lists.signals[i]},
                                flipped(parent < 0 ? parent : lists.parents[parent])};
    });
  }
};

/// The kernel is launched twice: for the segments that fit in scratch memory, and for the rest.
template <class Source, bool InScratch, bool Morphing>
struct ClusterKernel {
  Source source;
  ChargeCuts cuts;
  Staging staging;
  std::uint32_t scratch_words;
  DeviceView<std::int32_t> global;  ///< TeamLists::count values for each slot.

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Segment segment = source.segment(team.league_rank());
    if ((segment.size <= scratch_words) != InScratch) return;
    TeamCounters& counters = take_scratch<TeamCounters>(team, 1)[0];
    const std::size_t length = TeamLists::count * segment.size;
    const TeamLists lists(InScratch ? take_scratch<std::int32_t>(team, length)
                                    : span_of(global, TeamLists::count * segment.first_slot, length));
    SortedSegment<Morphing> sorted{team, lists, load_sorted(team, source, segment, lists, counters), segment.first_slot,
                                   staging.modules_of(segment.event)};
    sorted.drop_duplicates(counters);
    sorted.label(cuts);
    // Both calls end with a barrier. On a CPU the team then reuses its scratch memory for the next segment.
    sorted.stage_clusters(cuts, staging);
    if (!staging.digis.empty()) sorted.stage_digis(staging.digis);
  }
};

template <bool Morphing, class Source>
void launch_teams(const ExecSpace& exec, const Source& source, ChargeCuts cuts, const Staging& staging,
                  Workspace& workspace) {
  const std::size_t room = workspace.scratch_limit(max_scratch_bytes) / (TeamLists::count * sizeof(std::int32_t));
  const auto scratch_words = static_cast<std::uint32_t>(std::min(room, source.largest_segment()));
  const auto teams = [&](std::size_t words) {
    const std::size_t bytes =
        scratch_bytes_for<TeamCounters>(1) + scratch_bytes_for<std::int32_t>(TeamLists::count * words);
    TeamPolicy policy = workspace.teams(exec, source.segments(), gpu_team_size);
    policy.set_scratch_size(0, Kokkos::PerTeam(bytes));
    return policy;
  };
  if (source.largest_segment() > scratch_words) {
    launch("fedreco::pixel::cluster::teams_in_global_memory", teams(0),
           ClusterKernel<Source, false, Morphing>{source, cuts, staging, scratch_words,
                                                  workspace.take<std::int32_t>(TeamLists::count * source.slots())});
  }
  launch("fedreco::pixel::cluster::teams", teams(scratch_words),
         ClusterKernel<Source, true, Morphing>{source, cuts, staging, scratch_words, {}});
}

template <class Source>
void cluster_in_teams(const ExecSpace& exec, const Source& source, Clustering clustering, const Staging& staging,
                      Workspace& workspace) {
  // Morphing has separate kernels, so that it takes no registers when it is off.
  const auto launch_all = clustering.morphing ? launch_teams<true, Source> : launch_teams<false, Source>;
  launch_all(exec, source, ChargeCuts(clustering), staging, workspace);
}

}  // namespace fedreco::pixel
