#include "ecal/reconstruct.hpp"

#include "core/host_chunks.hpp"
#include "ecal/fit_lanes.hpp"
#include "ecal/hit.hpp"
#include "ecal/ratio_time.hpp"
#include "ecal/refit.hpp"

namespace fedreco::ecal {
namespace {

/// A thread for each digi. The few that need double get a launch of their own, which spares the others' registers.
void fit_in_threads(const ExecSpace& exec, std::span<const Digi> digis, const Calibration& calibration,
                    std::span<Amplitude> amplitudes, Workspace& workspace) {
  const auto precisions = workspace.take<Precision>(digis.size());
  Kokkos::parallel_for(
      "fedreco::ecal::multifit::float", range(exec, digis.size()), KOKKOS_LAMBDA(int i) {
        precisions[i] = start_amplitude(digis[i], calibration, amplitudes[i]);
        if (precisions[i] != Precision::in_float) return;
        const Multifit<float> state = fit_amplitude<float>(digis[i], calibration);
        if (state.needs_double()) {
          precisions[i] = Precision::in_double;
        } else {
          state.store(0, amplitudes[i]);
        }
      });
  refit_in_double(exec, digis, calibration, amplitudes, precisions, workspace);
}

[[maybe_unused]] void prefetch_constants(std::span<const Digi> digis, std::size_t current,
                                         const Calibration& calibration) {
  constexpr std::size_t ahead = 12;
  const std::uint32_t crystal = digis[std::min(current + ahead, digis.size() - 1)].crystal;
  lanes::prefetch(calibration.crystals.subspan(crystal, 1));
  lanes::prefetch(calibration.lasers.subspan(crystal, 1));
}

}  // namespace

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device) {
  return calibration.view([&](const auto& list) { return make_resident(exec, device, list); });
}

std::span<const Amplitude> fit_amplitudes(const ExecSpace& exec, std::span<const Digi> digis,
                                          const Calibration& calibration, Workspace& workspace) {
  const auto amplitudes = workspace.take<Amplitude>(digis.size());
  if (workspace.schedule() == Schedule::teams) {
    fit_in_threads(exec, digis, calibration, amplitudes, workspace);
  } else {
    for_each_host_chunk(
        "fedreco::ecal::multifit::lanes", exec, digis.size(), lane_chunk, [&](std::size_t first, std::size_t count) {
          fit_amplitudes_in_lanes(digis.subspan(first, count), calibration, amplitudes.subspan(first, count));
        });
  }
  return amplitudes;
}

std::span<const PeakTime> find_times(const ExecSpace& exec, std::span<const Digi> digis, const Calibration& calibration,
                                     Workspace& workspace) {
  const auto times = workspace.take<PeakTime>(digis.size());
  if (workspace.schedule() == Schedule::teams) {
    Kokkos::parallel_for(
        "fedreco::ecal::ratio_time::threads", range(exec, digis.size()),
        KOKKOS_LAMBDA(int i) { times[i] = ratio_time(digis[i], calibration); });
  } else {
    for_each_host_chunk("fedreco::ecal::ratio_time::lanes", exec, digis.size(), lane_chunk,
                        [&](std::size_t first, std::size_t count) {
                          find_times_in_lanes(digis.subspan(first, count), calibration, times.subspan(first, count));
                        });
  }
  return times;
}

void build_hits(const ExecSpace& exec, const Unpacked& unpacked, std::span<const Amplitude> amplitudes,
                std::span<const PeakTime> times, std::span<const std::uint64_t> event_times,
                const Calibration& calibration, Workspace& workspace) {
  const auto known_times = workspace.to_device(exec, event_times);
  Kokkos::parallel_for(
      "fedreco::ecal::build_hits", range(exec, amplitudes.size()), KOKKOS_LAMBDA(int i) {
        KOKKOS_IF_ON_HOST((prefetch_constants(unpacked.digis, i, calibration);))
        const std::uint64_t event_time = known_times.empty() ? 0 : known_times[unpacked.events[i]];
        const Hit hit = make_hit(unpacked.digis[i].crystal, amplitudes[i], times[i], event_time, calibration);
        const Hits& hits = unpacked.hits;
        hits.amplitude[i] = amplitudes[i].value;
        hits.chi2[i] = amplitudes[i].chi2;
        hits.energy[i] = hit.energy;
        hits.time[i] = hit.time;
        hits.flags[i] = hit.flags;
        hits.extra[i] = hit.extra;
        if (!unpacked.amplitude_errors.empty()) unpacked.amplitude_errors[i] = amplitudes[i].error;
      });
}

}  // namespace fedreco::ecal
