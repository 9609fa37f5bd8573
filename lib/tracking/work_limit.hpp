#pragma once

// The work limits of one event, and what counts towards them. The counts are properties of the event's hits. They do
// not say how many tests a schedule really makes, so each schedule may order, batch and prune its search as it likes.
//
// `max_tests` limits the sum of
//   - the pairs of hits that are close enough in azimuth to be a doublet (count_pairs),
//   - the pairs of doublets that meet in a hit, and so could be a link (count_triples), and
//   - the steps along links (automaton.hpp, which is one code for both schedules).
// `max_links_per_hit` limits the links plus the track candidates.

#include "core/atomics.hpp"
#include "tracking/device_setup.hpp"
#include "tracking/nodes.hpp"

namespace fedreco::tracking {

/// Counts the pairs of hits in a pair of layers whose azimuth bins differ by at most `max_dphi`, rounded up to whole
/// bins. For example, a `max_dphi` of 522 reaches three bins to each side.
KOKKOS_INLINE_FUNCTION std::uint64_t count_pairs(const Nodes& nodes, int event, const PairCuts& cuts) {
  const std::span<const std::int32_t> inner = nodes.bins_of(event, cuts.layers.inner);
  const std::span<const std::int32_t> outer = nodes.bins_of(event, cuts.layers.outer);
  const int reach = (cuts.max_dphi + Nodes::bin_width - 1) / Nodes::bin_width;
  const int outer_hits = outer[Nodes::bins] - outer[0];
  std::uint64_t pairs = 0;
  for (int bin = 0; bin < Nodes::bins; ++bin) {
    const int low = (bin - reach) & (Nodes::bins - 1);
    const int high = (bin + reach + 1) & (Nodes::bins - 1);
    const int within_reach = outer[high] - outer[low] + (high < low ? outer_hits : 0);
    pairs += static_cast<std::uint64_t>(inner[bin + 1] - inner[bin]) * static_cast<std::uint64_t>(within_reach);
  }
  return pairs;
}

/// Counts the triples of hits around one middle hit, from the doublets that end on it and those that start on it.
constexpr std::uint64_t count_triples(std::uint32_t inner_doublets, std::uint32_t outer_doublets) {
  return std::uint64_t{inner_doublets} * outer_doublets;
}

/// What an event has used so far, or the most that it may use.
struct Cost {
  std::uint64_t tests = 0;    ///< Pairs, triples and steps.
  std::uint64_t records = 0;  ///< Links and candidates.

  [[nodiscard]] constexpr bool exceeds(const Cost& limit) const {
    return tests > limit.tests || records > limit.records;
  }

  static constexpr Cost limit_for(const Config& config, std::int64_t hits) {
    constexpr std::int64_t least_hits = 1000;  // This leaves room for an event that is a single jet.
    return {config.max_tests,
            config.max_links_per_hit * static_cast<std::uint64_t>(hits > least_hits ? hits : least_hits)};
  }
};

/// Adds up the cost of each event while many threads work on it. The threads stop once their event is over a limit.
/// Where they stop depends on their order, but whether the event ends up over the limit does not.
struct Budget {
  DeviceView<Cost> spent;  ///< By event.
  DeviceView<const std::int64_t> hit_offsets;
  DeviceSetup setup;
  Atomics atomics;

  /// Returns false if these tests leave the event over `max_tests`.
  [[nodiscard]] KOKKOS_FUNCTION bool pay_tests(int event, std::uint64_t count) const {
    return (!atomics.is_alone() && count == 0) ||
           atomics.add(spent(event).tests, count) + count <= setup->config.max_tests;
  }

  KOKKOS_FUNCTION void add_records(int event, std::uint64_t count) const {
    if (atomics.is_alone() || count > 0) atomics.add(spent(event).records, count);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_exceeded(int event) const {
    const Cost now{load_relaxed(spent(event).tests), load_relaxed(spent(event).records)};
    return now.exceeds(Cost::limit_for(setup->config, hit_offsets(event + 1) - hit_offsets(event)));
  }
};

}  // namespace fedreco::tracking
