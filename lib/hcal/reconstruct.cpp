#include "hcal/reconstruct.hpp"

#include "core/host_chunks.hpp"
#include "core/scan.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {
namespace {

Anodes find_anodes(const ExecSpace& exec, const Unpacked& unpacked, const Calibration& calibration,
                   Workspace& workspace) {
  const std::size_t per_event = unpacked.channels.empty() ? 0 : calibration.anodes.size();
  const Anodes anodes{unpacked.channels, workspace.take<std::uint32_t>((unpacked.offsets.size() - 1) * per_event),
                      per_event};
  const Settings settings = calibration.settings;
  Kokkos::parallel_for(
      "fedreco::hcal::clear_anodes", range(exec, anodes.rows.size()),
      KOKKOS_LAMBDA(int i) { anodes.rows[i] = Anodes::none; });
  Kokkos::parallel_for(
      "fedreco::hcal::find_anodes", range(exec, anodes.channels.size()), KOKKOS_LAMBDA(int i) {
        if (is_anode(anodes.channels[i], settings))
          Kokkos::atomic_min(&anodes.row_of(anodes.channels[i]), static_cast<std::uint32_t>(i));
      });
  return anodes;
}

HitSource choose_channels(const ExecSpace& exec, const Unpacked& unpacked, const Anodes& anodes,
                          const Settings& settings, Workspace& workspace) {
  const auto rows = scan_counts<std::uint32_t>(
      "fedreco::hcal::count_hits", exec, anodes.channels.size(),
      KOKKOS_LAMBDA(int i)->std::uint32_t {
        const Channel& channel = anodes.channels[i];
        return gives_central_hit(channel, settings) || (is_anode(channel, settings) && anodes.gives_hit(i)) ? 1 : 0;
      },
      workspace);
  const auto hits = workspace.produce<Hits>(Hits::name, unpacked.offsets.size() - 1, rows.total);
  const auto channel_of_hit = workspace.take<std::uint32_t>(rows.total);
  const auto starts = rows.starts;
  Kokkos::parallel_for(
      "fedreco::hcal::hit_offsets", range(exec, hits.offsets.size()),
      KOKKOS_LAMBDA(int event) { hits.offsets[event] = starts[unpacked.offsets[event]]; });
  Kokkos::parallel_for(
      "fedreco::hcal::list_hits", range(exec, anodes.channels.size()), KOKKOS_LAMBDA(int i) {
        if (starts[i] != starts[i + 1]) channel_of_hit[starts[i]] = i;
      });
  return {anodes, channel_of_hit, hits};
}

struct Fitted {
  HitSource source;
  std::span<Hit> hits;
  std::span<const MahiInput<float>> inputs;
  std::span<const MahiResult<float>> results;
  std::span<const bool> needs_fit;
};

template <bool ByDerivative>
void finish_hits(const ExecSpace& exec, const Fitted& fitted, const Calibration& calibration) {
  Kokkos::parallel_for(
      "fedreco::hcal::finish_hits", range(exec, fitted.hits.size()), KOKKOS_LAMBDA(int i) {
        Hit hit = fitted.hits[i];
        if (fitted.needs_fit[i])
          finish_central_hit<float, ByDerivative>(fitted.inputs[i], fitted.results[i], calibration, hit);
        fitted.source.store(i, hit);
      });
}

/// A thread for each hit. The fit has a launch of its own, to have all the registers.
void build_hits_in_threads(const ExecSpace& exec, const HitSource& source, const Calibration& calibration,
                           Workspace& workspace) {
  const std::size_t count = source.channel_of_hit.size();
  const auto hits = workspace.take<Hit>(count);
  const auto inputs = workspace.take<MahiInput<float>>(count);
  const auto results = workspace.take<MahiResult<float>>(count);
  const auto needs_fit = workspace.take<bool>(count);
  Kokkos::parallel_for(
      "fedreco::hcal::start_hits", range(exec, count), KOKKOS_LAMBDA(int i) {
        const auto own_charges = [&] { return charges_of(source.channel(i), calibration); };
        needs_fit[i] = source.start(i, own_charges, calibration, hits[i], inputs[i]);
      });
  Kokkos::parallel_for(
      "fedreco::hcal::mahi", range(exec, count), KOKKOS_LAMBDA(int i) {
        if (needs_fit[i]) results[i] = fit_mahi(inputs[i], calibration);
      });
  const Fitted fitted{source, hits, inputs, results, needs_fit};
  (calibration.settings.time_by_derivative ? finish_hits<true> : finish_hits<false>)(exec, fitted, calibration);
}

}  // namespace

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device) {
  return calibration.view([&](const auto& list) { return make_resident(exec, device, list); });
}

void build_hits(const ExecSpace& exec, const Unpacked& unpacked, const Calibration& calibration, Workspace& workspace) {
  const Anodes anodes = find_anodes(exec, unpacked, calibration, workspace);
  const HitSource source = choose_channels(exec, unpacked, anodes, calibration.settings, workspace);
  if (workspace.schedule() == Schedule::teams) {
    build_hits_in_threads(exec, source, calibration, workspace);
  } else {
    for_each_host_chunk(
        "fedreco::hcal::build_hits::lanes", exec, source.channel_of_hit.size(), lane_chunk,
        [&](std::size_t first, std::size_t count) { build_hits_in_lanes(source, first, count, calibration); });
  }
}

}  // namespace fedreco::hcal
