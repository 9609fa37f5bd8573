// The team schedule. A module's 21 digis would leave even a warp idle, so a team takes a whole segment of some twenty
// modules, a thread for each digi. It sorts them first: duplicates are then adjacent, neighbours close by, and the
// clusters in their final order. Nothing here knows a warp's size.

#include <Kokkos_NestedSort.hpp>

#include "core/union_find.hpp"
#include "pixel/neighbours.hpp"
#include "pixel/sources.hpp"

namespace fedreco::pixel {
namespace {

constexpr int gpu_team = 128;
// Holds a FED of 2,000 words, three times the mean at pile-up 60. More would leave fewer teams on a multiprocessor.
constexpr std::size_t most_scratch_bytes = 32'000;

/// A sortable digi, or one of the two values below.
using Item = std::uint64_t;
// Words that give no digi sort last. Until then, the second kind marks those that get an error record.
constexpr Item no_digi = ~Item{0};
constexpr Item error_word = no_digi - 1;
constexpr std::int32_t duplicate = -1;  // In place of a parent.

/// A team's working memory, an element for each word of its segment: scratch if it fits, else global memory.
struct Lists {
  std::span<Item> items;
  std::span<std::int32_t> parents;
  std::span<std::int32_t> work;

  static constexpr std::size_t bytes_per_word = sizeof(Item) + 2 * sizeof(std::int32_t);
  static constexpr std::size_t scratch_bytes(std::size_t words) {
    return scratch_bytes_for<Item>(words) + 2 * scratch_bytes_for<std::int32_t>(words);
  }
};

/// Calls `visit(i, before)` with the number of chosen indices before each i, and returns the number of all.
template <class IsChosen, class Visit>
KOKKOS_FORCEINLINE_FUNCTION int enumerate(const Team& team, int size, IsChosen is_chosen, Visit visit) {
  int total = 0;
  Kokkos::parallel_scan(
      Kokkos::TeamThreadRange(team, size),
      [&](int i, int& before, bool is_final) {
        const bool chosen = is_chosen(i);
        if (is_final) visit(i, before, chosen);
        before += chosen ? 1 : 0;
      },
      total);
  team.team_barrier();
  return total;
}

KOKKOS_INLINE_FUNCTION Item unpack_word(const RawSource& source, int index, const FedCabling& cabling,
                                        std::int32_t word) {
  const auto [key, is_pixel] = decode(word, cabling.entries[slot_of(word)]);
  if (is_pixel == 0) return source.explain_word(index, word).type == ErrorType::none ? no_digi : error_word;
  const Calibration& calibration = source.conditions.calibration;
  const std::int32_t codes = calibration.codes[gain_cell(key)];
  if (!is_alive(codes)) return no_digi;
  return sortable({key, make_signal(adc_field(word), to_electrons(key, adc_field(word), codes, calibration))});
}

KOKKOS_FORCEINLINE_FUNCTION void load(const Team& team, const RawSource& source, const Segment& segment,
                                      std::span<Item> items) {
  const int index = team.league_rank();
  const auto words = source.words(segment);
  const FedCabling cabling = source.cabling(index);
  const int size = static_cast<int>(words.size());
  int errors = 0;
  Kokkos::parallel_reduce(
      Kokkos::TeamThreadRange(team, size),
      [&](int i, int& count) {
        items[i] = unpack_word(source, index, cabling, words[i]);
        count += items[i] == error_word ? 1 : 0;
      },
      errors);
  team.team_barrier();
  Kokkos::single(Kokkos::PerTeam(team), [&] { source.error_counts[index] = errors; });
  if (errors == 0) return;
  enumerate(
      team, size, [&](int i) { return items[i] == error_word; },
      [&](int i, int before, bool chosen) {
        if (chosen) source.error_words[segment.first_slot + before] = words[i];
      });
}

KOKKOS_FORCEINLINE_FUNCTION void load(const Team& team, const DigiSource& source, const Segment& segment,
                                      std::span<Item> items) {
  team_for(team, 0, static_cast<int>(segment.size),
           [&](int i) { items[i] = sortable(source.digis[segment.first_slot + i]); });
}

/// The passes over a segment's sorted digis.
struct SortedSegment {
  const Team& team;
  Lists lists;
  int size;  ///< Of digis, duplicates included.
  std::uint32_t first_slot;
  std::span<ModuleTally> tallies;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t key_at(int i) const { return digi_of(lists.items[i]).key; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_duplicate(int i) const {
    return (i > 0 && key_at(i - 1) == key_at(i)) || (i + 1 < size && key_at(i + 1) == key_at(i));
  }

  /// Gives each digi the index of its cluster's lowest pixel as its parent.
  KOKKOS_FORCEINLINE_FUNCTION void label() const {
    const UnionFind sets{lists.parents};
    team_for(team, 0, size, [&](int i) { lists.parents[i] = is_duplicate(i) ? duplicate : i; });
    team_for(team, 0, size, [&](int i) {
      if (is_duplicate(i)) return;
      for_each_earlier_neighbour(
          i, [&](int k) { return key_at(k); },
          [&](int other) {
            if (!is_duplicate(other)) sets.unite(i, other);
          });
    });
    team_for(team, 0, size, [&](int i) {
      if (!is_duplicate(i)) sets.flatten(i);
    });
  }

  /// A cluster's digis follow its root, in adjacent columns: no atomics, and no memory for sums.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION StagedCluster measure(int root) const {
    std::uint32_t charge = 0;
    std::uint32_t pixels = 0;
    std::int32_t min_row = module_rows;
    std::int32_t max_row = 0;
    std::int32_t last_key = key_at(root);
    for (int i = root; i < size && key_at(i) <= (last_key | (key_column_step - 1)) + key_column_step; ++i) {
      if (lists.parents[i] != root) continue;
      const Digi digi = digi_of(lists.items[i]);
      charge = add_charge(charge, electrons_of(digi.signal));
      ++pixels;
      min_row = Kokkos::min(min_row, row_of(digi.key));
      max_row = Kokkos::max(max_row, row_of(digi.key));
      last_key = digi.key;
    }
    return {charge, pixels, make_box(min_row, max_row, col_of(last_key)), key_at(root)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION EdgeCharges measure_edges(int root, const StagedCluster& cluster) const {
    EdgeCharges edges{};
    for (std::uint32_t i = root, left = cluster.size; left > 0; ++i) {
      if (lists.parents[i] != root) continue;
      cluster.add_to_edges(digi_of(lists.items[i]), edges);
      --left;
    }
    return edges;
  }

  /// Leaves in `work`, at each root, the slot of its cluster or no_cluster.
  KOKKOS_FORCEINLINE_FUNCTION void stage_clusters(Thresholds thresholds, const Staging& staging) const {
    team_for(team, 0, size, [&](int i) {
      const bool kept =
          lists.parents[i] == i && measure(i).charge >= static_cast<std::uint32_t>(thresholds.of_key(key_at(i)));
      lists.work[i] = kept ? 0 : no_cluster;
    });
    enumerate(
        team, size, [&](int i) { return lists.work[i] != no_cluster; },
        [&](int i, int before, bool kept) {
          const std::uint32_t slot = first_slot + before;
          if (kept) lists.work[i] = static_cast<std::int32_t>(slot);
          if (kept) staging.clusters[slot] = measure(i);
          if (kept && !staging.edges.empty()) staging.edges[slot] = measure_edges(i, staging.clusters[slot]);
          if (starts_module(i)) tally_of(i).first_cluster = slot;
          if (ends_module(i)) tally_of(i).end_cluster = slot + (kept ? 1 : 0);
        });
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage_digis(std::span<StagedDigi> staged) const {
    enumerate(
        team, size, [&](int i) { return lists.parents[i] != duplicate; },
        [&](int i, int before, bool valid) {
          const std::uint32_t slot = first_slot + before;
          if (valid && !staged.empty()) staged[slot] = {digi_of(lists.items[i]), lists.work[lists.parents[i]]};
          if (!valid) Kokkos::atomic_inc(&tally_of(i).duplicates);
          if (starts_module(i)) tally_of(i).first_digi = slot;
          if (ends_module(i)) tally_of(i).end_digi = slot + (valid ? 1 : 0);
        });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ModuleTally& tally_of(int i) const { return tallies[module_of(key_at(i))]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool starts_module(int i) const {
    return i == 0 || module_of(key_at(i - 1)) != module_of(key_at(i));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool ends_module(int i) const {
    return i + 1 == size || starts_module(i + 1);
  }
};

/// The number of sorted items that are digis.
KOKKOS_INLINE_FUNCTION int count_digis(std::span<const Item> items) {
  int low = 0;
  for (int high = static_cast<int>(items.size()); low < high;) {
    const int middle = (low + high) / 2;
    if (items[middle] < error_word) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Two launches share the segments: one takes those that fit in scratch, the other the rest.
template <class Source, bool InScratch>
struct Kernel {
  Source source;
  Thresholds thresholds;
  Staging staging;
  std::uint32_t scratch_words;
  Lists global;  ///< By slot.

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Lists lists_for(const Team& team, const Segment& segment) const {
    if constexpr (InScratch) {
      return {take_scratch<Item>(team, segment.size), take_scratch<std::int32_t>(team, segment.size),
              take_scratch<std::int32_t>(team, segment.size)};
    } else {
      const auto own = [&](auto all) { return all.subspan(segment.first_slot, segment.size); };
      return {own(global.items), own(global.parents), own(global.work)};
    }
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Segment segment = source.segment(team.league_rank());
    if ((segment.size <= scratch_words) != InScratch) return;
    const Lists lists = lists_for(team, segment);
    load(team, source, segment, lists.items);
    if (segment.size == 0) return;
    Kokkos::Experimental::sort_team(team, as_view<Kokkos::AnonymousSpace>(lists.items));
    team.team_barrier();
    const SortedSegment sorted{team, lists, count_digis(lists.items), segment.first_slot,
                               staging.tallies_of(segment.event)};
    if (sorted.size > 0) {
      sorted.label();
      sorted.stage_clusters(thresholds, staging);
      sorted.stage_digis(staging.digis);
    }
    // On a CPU the team's next segment reuses its scratch.
    team.team_barrier();
  }
};

}  // namespace

template <class Source>
void cluster_in_teams(const ExecSpace& exec, const Source& source, Thresholds thresholds, const Staging& staging,
                      Workspace& workspace) {
  const std::size_t room = workspace.scratch_limit(most_scratch_bytes) / Lists::bytes_per_word;
  const auto scratch_words = static_cast<std::uint32_t>(std::min(room, source.largest_segment()));
  TeamPolicy policy = workspace.teams(exec, source.segments(), gpu_team);
  if (source.largest_segment() > scratch_words) {
    const Lists global{workspace.take<Item>(source.slots()), workspace.take<std::int32_t>(source.slots()),
                       workspace.take<std::int32_t>(source.slots())};
    Kokkos::parallel_for("fedreco::pixel::cluster::teams_in_global_memory", light(policy),
                         Kernel<Source, false>{source, thresholds, staging, scratch_words, global});
  }
  policy.set_scratch_size(0, Kokkos::PerTeam(Lists::scratch_bytes(scratch_words)));
  Kokkos::parallel_for("fedreco::pixel::cluster::teams", light(policy),
                       Kernel<Source, true>{source, thresholds, staging, scratch_words, {}});
}

template void cluster_in_teams(const ExecSpace&, const RawSource&, Thresholds, const Staging&, Workspace&);
template void cluster_in_teams(const ExecSpace&, const DigiSource&, Thresholds, const Staging&, Workspace&);

}  // namespace fedreco::pixel
