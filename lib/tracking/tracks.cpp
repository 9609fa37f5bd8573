// Links to candidates, their fits, and the choice among those that share hits. Each kernel spans the block.

#include "core/scan.hpp"
#include "tracking/automaton.hpp"
#include "tracking/broken_line.hpp"
#include "tracking/launch.hpp"
#include "tracking/reconstruct.hpp"

namespace fedreco::tracking {
namespace {

struct Candidates {
  std::span<const Candidate> list;
  std::span<const std::int64_t> first_of_link;
};

Candidates find_candidates(const ExecSpace& exec, const Automaton& automaton, std::span<const std::uint16_t> modules,
                           Workspace& workspace) {
  const std::span<const Link> links = automaton.graph.links;
  const auto each_link = range(exec, links.size());
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::name_doublets", each_link, KOKKOS_LAMBDA(int i) { automaton.name_doublets(i); });
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::fishbone", range(exec, automaton.doublets.size()),
      KOKKOS_LAMBDA(int i) { automaton.run_fishbone(i, modules); });
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::measure_candidates", each_link,
      KOKKOS_LAMBDA(int i) { automaton.measure_candidates(i); });

  const Budget budget = automaton.budget;
  const auto counts = workspace.take<std::int32_t>(links.size());
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::count_candidates", each_link, KOKKOS_LAMBDA(int i) {
        std::uint64_t count = 0;
        if (!budget.is_exceeded(links[i].event)) automaton.for_each_candidate(i, [&](const Path&) { ++count; });
        counts[i] = static_cast<std::int32_t>(count);
        budget.add_records(links[i].event, count);
      });
  const auto places = scan_counts<std::int64_t>(
      "fedreco::tracking::tracks::place_candidates", exec, links.size(),
      KOKKOS_LAMBDA(int i) { return budget.is_exceeded(links[i].event) ? 0 : counts[i]; }, workspace);
  const auto candidates = workspace.take<Candidate>(checked_count(places.total));
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::fill_candidates", each_link, KOKKOS_LAMBDA(int i) {
        std::int64_t place = places.starts[i];
        if (place == places.starts[i + 1]) return;
        automaton.for_each_candidate(i, [&](const Path& path) { candidates[place++] = automaton.candidate_of(path); });
      });
  return {candidates, places.starts};
}

/// 62 bits, not all zero: higher for a clear sense of turning, then for a smaller |tip|, then for an earlier candidate.
KOKKOS_INLINE_FUNCTION std::uint64_t merit_of(bool turns, float tip, int candidate) {
  const std::uint64_t closeness = 0x7FFFFFFFU - Kokkos::bit_cast<std::uint32_t>(lanes::abs(tip));
  return std::uint64_t{turns ? 1U : 0U} << 61U | closeness << 30U | (0x3FFFFFFFU - candidate);
}

struct FitKernel {
  const Setup* setup;
  Hits hits;
  std::span<const Candidate> candidates;
  std::span<Helix<float>> helices;
  std::span<std::uint64_t> merits;  ///< Zero for a candidate that is not, or no longer, good.

  template <class Float>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FitHit<Float> gather(int first, int place) const {
    const auto rows = from_lanes<IntOf<Float>>([&](int lane) { return candidates[first + lane].hits[place]; });
    const auto of_hit = [&](std::span<float> column) {
      return from_lanes<Float>([&](int lane) { return column[in_lane(rows, lane)]; });
    };
    const auto scaled_axis = [&](int axis, Float error) {
      const auto component = [&](int k) {
        return error * from_lanes<Float>([&](int lane) {
                 return setup->frames[hits.module[in_lane(rows, lane)]].module.rotation[3 * k + axis];
               });
      };
      return std::array<Float, 3>{component(0), component(1), component(2)};
    };
    return {{of_hit(hits.x), of_hit(hits.y)},
            of_hit(hits.z),
            scaled_axis(0, of_hit(hits.err_x)),
            scaled_axis(1, of_hit(hits.err_y))};
  }

  template <class Float>
  KOKKOS_FUNCTION void run(int first) const {
    const ByHit<FitHit<Float>> points{gather<Float>(first, 0), gather<Float>(first, 1), gather<Float>(first, 2),
                                      gather<Float>(first, 3)};
    const auto has_four = from_lanes<IntOf<Float>>([&](int lane) { return candidates[first + lane].size; }) > 3;
    const Helix<Float> helix = fit_helix(points, has_four, setup->gev_per_cm, setup->config.fit);
    const auto passes = is_good(helix, has_four, setup->config.quality);
    const auto turns = turns_one_way(points);
    for (int lane = 0; lane < width_of<Float>; ++lane) {
      const auto own = [&](const Float& values) { return in_lane(values, lane); };
      merits[first + lane] = in_lane(passes, lane) ? merit_of(in_lane(turns, lane), own(helix.tip), first + lane) : 0;
      Helix<float>& stored = helices[first + lane];
      stored.direction = {own(helix.direction.x), own(helix.direction.y)};
      stored.tip = own(helix.tip);
      stored.charge_over_pt = own(helix.charge_over_pt);
      stored.cot_theta = own(helix.cot_theta);
      stored.zip = own(helix.zip);
      stored.chi2_ndof = own(helix.chi2_ndof);
      for (std::size_t k = 0; k < stored.cov_circle.size(); ++k) stored.cov_circle[k] = own(helix.cov_circle[k]);
      for (std::size_t k = 0; k < stored.cov_line.size(); ++k) stored.cov_line[k] = own(helix.cov_line[k]);
    }
  }
};

template <class Lots>
KOKKOS_INLINE_FUNCTION bool is_highest(std::uint64_t bid, std::span<const std::uint64_t> highest, const Lots& lots) {
  std::uint64_t differences = 0;
  for (const int lot : lots) differences |= highest[lot] ^ bid;
  return differences == 0;
}

/// Good candidates bid for what they use. One stays good if no bid beats its own.
void drop_duplicates(const ExecSpace& exec, const FitKernel& fits, std::size_t doublets, Workspace& workspace) {
  const std::span<const Candidate> candidates = fits.candidates;
  const std::span<std::uint64_t> merits = fits.merits;
  const auto doublet_bids =
      take_zeroed<std::uint64_t>("fedreco::tracking::tracks::clear_bids", exec, doublets, workspace);
  const auto hit_bids = workspace.take<std::uint64_t>(fits.hits.module.size());
  const auto each = range(exec, candidates.size());
  const Atomics atomics(exec);
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::bid_for_doublets", each, KOKKOS_LAMBDA(int i) {
        if (merits[i] == 0) return;
        for (const int doublet : candidates[i].doublets) atomics.raise_to(doublet_bids[doublet], merits[i]);
        for (const int hit : candidates[i].hits) Kokkos::atomic_store(&hit_bids[hit], std::uint64_t{0});
      });
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::bid_for_hits", each, KOKKOS_LAMBDA(int i) {
        if (merits[i] == 0) return;
        // At a hit, the longer track wins, and only triplets are told apart by their merit.
        const auto extra_hits = static_cast<std::uint64_t>(candidates[i].size - 3);
        const bool wins = is_highest(merits[i], doublet_bids, candidates[i].doublets);
        merits[i] = !wins ? 0 : extra_hits > 0 ? extra_hits << 62U : merits[i];
        if (!wins) return;
        for (const int hit : candidates[i].hits) atomics.raise_to(hit_bids[hit], merits[i]);
      });
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::keep_winners", each, KOKKOS_LAMBDA(int i) {
        if (merits[i] != 0 && !is_highest(merits[i], hit_bids, candidates[i].hits)) merits[i] = 0;
      });
}

KOKKOS_INLINE_FUNCTION void set_row(const Tracks& tracks, std::size_t row, const FitKernel& fits, int i) {
  const Helix<float>& helix = fits.helices[i];
  const Candidate& candidate = fits.candidates[i];
  tracks.charge[row] = static_cast<std::int8_t>(helix.charge_over_pt < 0 ? -1 : 1);
  tracks.pt[row] = helix.pt();
  tracks.eta[row] = Kokkos::asinh(helix.cot_theta);
  tracks.phi[row] = Kokkos::atan2(helix.direction.y, helix.direction.x);
  tracks.tip[row] = helix.tip;
  tracks.zip[row] = helix.zip;
  tracks.chi2_ndof[row] = helix.chi2_ndof;
  tracks.n_hits[row] = static_cast<std::uint8_t>(candidate.size);
  tracks.vertex[row] = no_row;
  const auto first_hit = static_cast<std::int32_t>(fits.hits.offsets[candidate.event]);
  for (int place = 0; place < most_track_hits; ++place) {
    tracks.hits[row * most_track_hits + place] = place < candidate.size ? candidate.hits[place] - first_hit : no_row;
  }
  for (std::size_t k = 0; k < helix.cov_circle.size(); ++k) tracks.cov_circle[6 * row + k] = helix.cov_circle[k];
  for (std::size_t k = 0; k < helix.cov_line.size(); ++k) tracks.cov_line[3 * row + k] = helix.cov_line[k];
}

FoundTracks collect(const ExecSpace& exec, const FitKernel& fits, const Automaton& automaton,
                    std::span<const std::int64_t> first_of_link, Workspace& workspace) {
  const std::span<const std::uint64_t> merits = fits.merits;
  const auto rows = scan_counts<std::int32_t>(
      "fedreco::tracking::tracks::count", exec, merits.size(), KOKKOS_LAMBDA(int i) { return merits[i] != 0 ? 1 : 0; },
      workspace);
  const int events = static_cast<int>(fits.hits.offsets.size()) - 1;
  const auto tracks = workspace.produce<Tracks>(Tracks::name, events, rows.total);
  const auto given_up = workspace.take<std::uint8_t>(events);
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::offsets", range(exec, events + 1), KOKKOS_LAMBDA(int event) {
        tracks.offsets[event] = rows.starts[first_of_link[automaton.graph.first_link[fits.hits.offsets[event]]]];
        if (event < events) given_up[event] = automaton.budget.is_exceeded(event) ? given_up_in_tracks : 0;
      });
  Kokkos::parallel_for(
      "fedreco::tracking::tracks::fill", range(exec, merits.size()), KOKKOS_LAMBDA(int i) {
        if (merits[i] != 0) set_row(tracks, rows.starts[i], fits, i);
      });
  return {tracks, given_up};
}

}  // namespace

FoundTracks find_tracks(const ExecSpace& exec, const Hits& hits, const Setup* setup, Workspace& workspace) {
  const Budget budget{
      take_zeroed<Cost>("fedreco::tracking::tracks::clear_costs", exec, hits.offsets.size() - 1, workspace),
      hits.offsets, &setup->config, Atomics(exec)};
  const LinkedNodes graph = find_links(exec, hits, setup, budget, workspace);
  const Automaton automaton{
      graph,
      setup,
      budget,
      workspace.take<LinkDoublets>(graph.links.size()),
      workspace.take<Doublet>(2 * graph.links.size()),
      take_zeroed<std::int32_t>("fedreco::tracking::tracks::clear_lists", exec, hits.module.size(), workspace),
      workspace.take<std::int32_t>(graph.links.size())};
  const Candidates candidates = find_candidates(exec, automaton, hits.module, workspace);
  const std::size_t count = candidates.list.size();
  const FitKernel fits{setup, hits, candidates.list, workspace.take<Helix<float>>(count),
                       workspace.take<std::uint64_t>(count)};
  for_each_batch("fedreco::tracking::tracks::fit", exec, count, fits, workspace);
  drop_duplicates(exec, fits, automaton.doublets.size(), workspace);
  return collect(exec, fits, automaton, candidates.first_of_link, workspace);
}

}  // namespace fedreco::tracking
