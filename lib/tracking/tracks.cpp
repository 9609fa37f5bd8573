// Makes track candidates from links, fits them, and chooses among the candidates that share hits.

#include "core/algorithms/scan.hpp"
#include "tracking/automaton.hpp"
#include "tracking/broken_line.hpp"
#include "tracking/launch.hpp"
#include "tracking/passes.hpp"
#include "tracking/reconstruct.hpp"

namespace fedreco::tracking {
namespace {

struct Candidates {
  DeviceView<const Candidate> list;
  DeviceView<const std::int64_t> first_of_link;
  LinkedNodes graph;

  [[nodiscard]] KOKKOS_FUNCTION IndexRange of_event(int event) const {
    const IndexRange links = graph.links_of_event(event);
    return {static_cast<int>(first_of_link(links.begin)), static_cast<int>(first_of_link(links.end))};
  }
};

/// The rows of a Pass: `Each` rows per link.
template <int Each>
struct LinkRows {
  LinkedNodes graph;
  std::size_t count = Each * graph.links.size();

  [[nodiscard]] IndexRange of_event(int event) const {
    const IndexRange links = graph.links_of_event(event);
    return {Each * links.begin, Each * links.end};
  }
};

/// The rows of a Pass: one for each candidate.
struct CandidateRows : Candidates {
  std::size_t count = list.size();
};

/// The rows of a Pass: one for each hit.
struct HitRows : Nodes {
  std::size_t count = hit.size();
};

Candidates find_candidates(const ExecSpace& exec, const Automaton& automaton, Workspace& workspace) {
  const DeviceView<const Link> links = automaton.graph.links;
  const DeviceView<const std::int32_t> later_twins = automaton.later_twins;
  const Budget budget = automaton.budget;
  const std::size_t events = budget.spent.size();
  const LinkRows<1> by_link{automaton.graph};
  const LinkRows<2> by_doublet{automaton.graph};
  const auto counts = workspace.take<std::int32_t>(links.size());
  const auto name = KOKKOS_LAMBDA(int i) { return automaton.name_doublets(i); };
  const auto name_inner = KOKKOS_LAMBDA(int i) { automaton.name_inner_doublet(i); };
  const auto has_twin = KOKKOS_LAMBDA(int i) { return later_twins(i) != 0; };
  const auto fishbone = KOKKOS_LAMBDA(int i) { automaton.run_fishbone(i); };
  const auto measure_alone = KOKKOS_LAMBDA(int i) { return automaton.measure_alone(i); };
  const auto measure_paths = KOKKOS_LAMBDA(int i) { automaton.measure_paths(i); };
  const auto count_alone = KOKKOS_LAMBDA(int i) {
    counts(i) = choose(automaton.is_candidate(i), 1, 0);
    automaton.budget.add_records(automaton.graph.links(i).event, counts(i));
    return automaton.most_hits(i) > 3;
  };
  const auto count_paths = KOKKOS_LAMBDA(int i) {
    const int event = automaton.graph.links(i).event;
    std::uint64_t found = 0;
    if (!automaton.budget.is_exceeded(event)) automaton.for_each_long_candidate(i, [&](const Path&) { ++found; });
    counts(i) = static_cast<std::int32_t>(found);
    automaton.budget.add_records(event, found);
  };
  run_passes("fedreco::tracking::tracks::count_candidates", exec, events, workspace,
             pass("fedreco::tracking::tracks::name_doublets", by_link, name, name_inner),
             Walk<LinkRows<2>, Automaton::TwinSearch>{"fedreco::tracking::tracks::find_twins", by_doublet, {automaton}},
             pass("fedreco::tracking::tracks::fishbone", by_doublet, has_twin, fishbone),
             pass("fedreco::tracking::tracks::measure_candidates", by_link, measure_alone, measure_paths),
             pass("fedreco::tracking::tracks::count_candidates", by_link, count_alone, count_paths));
  const auto places = scan_counts<std::int64_t>(
      "fedreco::tracking::tracks::place_candidates", exec, links.size(),
      KOKKOS_LAMBDA(int i) { return budget.is_exceeded(links(i).event) ? 0 : counts(i); }, workspace);
  const auto candidates = workspace.take<Candidate>(checked_count(places.total));
  const auto has_any = KOKKOS_LAMBDA(int i) { return places.starts(i) != places.starts(i + 1); };
  const auto store = KOKKOS_LAMBDA(int i) {
    std::int64_t place = places.starts(i);
    const auto add = [&](const Path& path) { candidates(place++) = automaton.candidate_of(path); };
    if (automaton.most_hits(i) == 3) {
      add(Path{i});
    } else {
      automaton.for_each_long_candidate(i, add);
    }
  };
  const char* const label = "fedreco::tracking::tracks::fill_candidates";
  run_passes(label, exec, events, workspace, pass(label, by_link, has_any, store));
  return {candidates, places.starts, automaton.graph};
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t kept_if(bool is_kept, std::uint64_t merit) {
  return merit & opaque(-static_cast<std::uint64_t>(is_kept));
}

/// Sets the merits of the candidates from `first` on. A good candidate's merit has 62 bits and is not zero. It is
/// higher if the hits clearly turn one way, then if |tip| is smaller, and then if the candidate comes earlier.
template <class Float, class Mask>
KOKKOS_FORCEINLINE_FUNCTION void set_merits(const DeviceView<std::uint64_t>& merits, int first, Mask is_good,
                                            Mask turns, Float tip) {
  using Int = IntOf<Float>;
  const Int closeness = 0x7FFFFFFF - lanes::with_bits<Int>(lanes::abs(tip));
  const Int turning = turns ? splat<Int>(std::numeric_limits<std::int32_t>::min()) : Int{};
  const auto ranks =
      lanes::with_bits<std::array<std::uint32_t, width_of<Float>>>(is_good ? turning | closeness : Int{});
  for (int lane = 0; lane < width_of<Float>; ++lane)
    merits(first + lane) = kept_if(ranks[lane] != 0, std::uint64_t{ranks[lane]} << 30U | (0x3FFFFFFFU - first - lane));
}

struct FitKernel {
  DeviceSetup setup;
  DeviceView<const NodeHit<float>> hits;
  DeviceView<const Candidate> candidates;
  DeviceView<float> helices;         ///< See place_of.
  DeviceView<std::uint64_t> merits;  ///< Zero for a candidate that failed the quality cuts or is a duplicate.

  template <class Float>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FitHit<Float> gather(int first, int place) const {
    const auto hit_in = [&](int lane) { return &hits(candidates(first + lane).nodes[place]); };
    const auto hit = gather_records<NodeHit, Float>([&](int lane) { return &hit_in(lane)->xy.x; });
    const auto axes = gather_records<SensorAxes, Float>([&](int lane) {
      return setup.frames(is_scalar<Float> ? in_lane(hit.module, 0) : hit_in(lane)->module).data();
    });
    const auto scaled = [](const std::array<Float, 3>& axis, Float error) {
      return std::array<Float, 3>{error * axis[0], error * axis[1], error * axis[2]};
    };
    return {hit.xy, hit.z, scaled(axes.x, hit.err_x), scaled(axes.y, hit.err_y)};
  }

  /// The helices are stored in tiles of candidates, each with a column for each value.
  static constexpr std::size_t tile = 16;
  static constexpr std::size_t helix_values = std::tuple_size_v<ValuesOf<Helix, float>>;
  static constexpr std::size_t place_of(std::size_t candidate, std::size_t value) {
    return (candidate / tile * helix_values + value) * tile + candidate % tile;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Helix<float> helix_of(int candidate) const {
    ValuesOf<Helix, float> values;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = helices(place_of(candidate, k));
    return lanes::with_bits<Helix<float>>(values);
  }

  template <class Float>
  KOKKOS_FUNCTION void run(int first) const {
    static_assert(tile % width_of<Float> == 0);
    const ByHit<FitHit<Float>> points{gather<Float>(first, 0), gather<Float>(first, 1), gather<Float>(first, 2),
                                      gather<Float>(first, 3)};
    const auto has_four = from_lanes<IntOf<Float>>([&](int lane) { return candidates(first + lane).size; }) > 3;
    const Helix<Float> helix = fit_helix(points, has_four, setup->gev_per_cm, setup->config.fit);
    set_merits(merits, first, is_good(helix, has_four, setup->config.quality), turns_one_way(points), helix.tip);
    const auto values = lanes::with_bits<ValuesOf<Helix, Float>>(helix);
    for (std::size_t k = 0; k < values.size(); ++k) store_rows(helices, place_of(first, k), values[k]);
  }
};

template <class Items>
KOKKOS_INLINE_FUNCTION bool is_highest(std::uint64_t bid, const DeviceView<std::uint64_t>& highest,
                                       const Items& items) {
  std::uint64_t differences = 0;
  for (const int item : items) differences |= highest(item) ^ bid;
  return differences == 0;
}

/// Each good candidate bids its merit for its doublets, and then for its hits. It stays good if no bid is higher.
void drop_duplicates(const ExecSpace& exec, const FitKernel& fits, const Candidates& found, std::size_t events,
                     Workspace& workspace) {
  const DeviceView<std::uint64_t> merits = fits.merits;
  const auto doublet_bids = workspace.take<std::uint64_t>(2 * found.graph.links.size());
  const auto hit_bids = workspace.take<std::uint64_t>(fits.hits.size());
  const Atomics atomics(exec);
  const DeviceView<const Candidate> list = found.list;
  const CandidateRows rows{found};
  const auto is_good = KOKKOS_LAMBDA(int i) { return merits(i) != 0; };
  const auto bid_for_doublets = KOKKOS_LAMBDA(int i) {
    for (const int doublet : list(i).doublets) atomics.raise_to(doublet_bids(doublet), merits(i));
  };
  const auto award_doublets = KOKKOS_LAMBDA(int i) {
    // At a hit, the longer track wins, and only triplets are told apart by their merit.
    const auto extra_hits = static_cast<std::uint64_t>(list(i).size - 3);
    const std::uint64_t bid = extra_hits << 62U | kept_if(extra_hits == 0, merits(i));
    merits(i) = kept_if(is_highest(merits(i), doublet_bids, list(i).doublets), bid);
  };
  const auto bid_for_hits = KOKKOS_LAMBDA(int i) {
    for (const int hit : list(i).nodes) atomics.raise_to(hit_bids(hit), merits(i));
  };
  const auto award_hits = KOKKOS_LAMBDA(int i) {
    merits(i) = kept_if(is_highest(merits(i), hit_bids, list(i).nodes), merits(i));
  };
  run_passes(
      "fedreco::tracking::tracks::drop_duplicates", exec, events, workspace,
      pass("fedreco::tracking::tracks::clear_doublet_bids", LinkRows<2>{found.graph},
           Fill<std::uint64_t>{doublet_bids, 0}),
      pass("fedreco::tracking::tracks::clear_hit_bids", HitRows{found.graph.nodes}, Fill<std::uint64_t>{hit_bids, 0}),
      pass("fedreco::tracking::tracks::bid_for_doublets", rows, is_good, bid_for_doublets),
      pass("fedreco::tracking::tracks::award_doublets", rows, is_good, award_doublets),
      pass("fedreco::tracking::tracks::bid_for_hits", rows, is_good, bid_for_hits),
      pass("fedreco::tracking::tracks::award_hits", rows, is_good, award_hits));
}

KOKKOS_INLINE_FUNCTION void set_row(const Tracks& tracks, std::size_t row, const FitKernel& fits, int i,
                                    const DeviceView<const std::int64_t>& hit_offsets) {
  const Helix<float> helix = fits.helix_of(i);
  const Candidate& candidate = fits.candidates(i);
  tracks.charge(row) = static_cast<std::int8_t>(helix.charge_over_pt < 0 ? -1 : 1);
  tracks.pt(row) = helix.pt();
  tracks.eta(row) = lanes::pseudorapidity(helix.cot_theta);
  tracks.phi(row) = lanes::azimuth(helix.direction.x, helix.direction.y);
  tracks.tip(row) = helix.tip;
  tracks.zip(row) = helix.zip;
  tracks.chi2_ndof(row) = helix.chi2_ndof;
  tracks.n_hits(row) = static_cast<std::uint8_t>(candidate.size);
  tracks.vertex(row) = no_row;
  const auto first_hit = static_cast<std::int32_t>(hit_offsets(candidate.event));
  for (int place = 0; place < most_track_hits; ++place) {
    tracks.hits(row, place) = place < candidate.size ? fits.hits(candidate.nodes[place]).row - first_hit : no_row;
  }
  for (std::size_t k = 0; k < helix.cov_circle.size(); ++k) tracks.cov_circle(row, k) = helix.cov_circle[k];
  for (std::size_t k = 0; k < helix.cov_line.size(); ++k) tracks.cov_line(row, k) = helix.cov_line[k];
}

/// Where the results of some events go.
struct Target {
  Workspace& workspace;
  const char* name;
  DeviceView<std::uint8_t> given_up;
};

Tracks collect(const ExecSpace& exec, const FitKernel& fits, const Candidates& found, const Budget& budget,
               const Target& target, Workspace& workspace) {
  const DeviceView<const std::uint64_t> merits = fits.merits;
  const auto rows = scan_counts<std::int32_t>(
      "fedreco::tracking::tracks::count", exec, merits.size(), KOKKOS_LAMBDA(int i) { return merits(i) != 0 ? 1 : 0; },
      workspace);
  const int events = static_cast<int>(budget.spent.size());
  const auto tracks = target.workspace.produce<Tracks>(target.name, events, rows.total);
  const DeviceView<std::uint8_t> given_up = target.given_up;
  launch(
      "fedreco::tracking::tracks::offsets", range(exec, events + 1), KOKKOS_LAMBDA(int event) {
        tracks.offsets(event) = event < events ? rows.starts(found.of_event(event).begin) : rows.total;
        if (event < events) given_up(event) = budget.is_exceeded(event) ? given_up_in_tracks : 0;
      });
  const auto is_kept = KOKKOS_LAMBDA(int i) { return merits(i) != 0; };
  const auto store = KOKKOS_LAMBDA(int i) { set_row(tracks, rows.starts(i), fits, i, budget.hit_offsets); };
  const char* const label = "fedreco::tracking::tracks::fill";
  run_passes(label, exec, events, workspace, pass(label, CandidateRows{found}, is_kept, store));
  return tracks;
}

Tracks find_in(const ExecSpace& exec, const HitsOfEvents& hits, const DeviceSetup& setup, const Target& target,
               Workspace& workspace) {
  const Budget budget{take_zeroed<Cost>("fedreco::tracking::tracks::clear_costs", exec, hits.events(), workspace),
                      hits.offsets, setup, Atomics(exec)};
  const LinkedNodes graph = find_links(exec, hits, setup, budget, workspace);
  const Automaton automaton{
      graph,
      setup,
      budget,
      workspace.take<LinkDoublets>(graph.links.size()),
      workspace.take<Doublet>(2 * graph.links.size()),
      workspace.take<std::int32_t>(2 * graph.links.size()),
      take_zeroed<std::int32_t>("fedreco::tracking::tracks::clear_lists", exec, hits.count, workspace),
      workspace.take<std::int32_t>(graph.links.size())};
  const Candidates candidates = find_candidates(exec, automaton, workspace);
  const std::size_t count = candidates.list.size();
  const FitKernel fits{setup, graph.nodes.hit, candidates.list,
                       workspace.take<float>(FitKernel::helix_values * round_up(count, FitKernel::tile)),
                       workspace.take<std::uint64_t>(count)};
  for_each_batch("fedreco::tracking::tracks::fit", exec, count, fits, workspace);
  drop_duplicates(exec, fits, candidates, budget.spent.size(), workspace);
  return collect(exec, fits, candidates, budget, target, workspace);
}

}  // namespace

FoundTracks find_tracks(const ExecSpace& exec, const Hits& hits, const DeviceSetup& setup, Workspace& workspace) {
  const std::size_t events = hits.offsets.size() - 1;
  const auto given_up = workspace.take<std::uint8_t>(events);
  // An event's buffers fill a CPU core's cache, so the lane schedule takes one event per thread at a time.
  const std::size_t step = workspace.schedule() == Schedule::lanes ? exec.concurrency() : events;
  if (events <= step) {
    const HitsOfEvents all{hits, hits.offsets, hits.module.size()};
    return {find_in(exec, all, setup, {workspace, Tracks::name, given_up}, workspace), given_up};
  }
  wait_for("fedreco::tracking::tracks::parts", exec);
  for (std::size_t first = 0; first < events; first += step) {
    const std::size_t count = std::min(step, events - first);
    const HitsOfEvents part{hits, slice(hits.offsets, first, count + 1),
                            static_cast<std::size_t>(hits.offsets(first + count) - hits.offsets(first))};
    find_in(exec, part, setup, {workspace, "part", slice(given_up, first, count)}, workspace.for_next_part());
    wait_for("fedreco::tracking::tracks::parts", exec);
  }
  return {workspace.join_parts<Tracks>((events + step - 1) / step), given_up};
}

}  // namespace fedreco::tracking
