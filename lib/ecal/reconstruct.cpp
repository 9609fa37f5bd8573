#include "ecal/reconstruct.hpp"

#include "core/host_chunks.hpp"
#include "ecal/hit.hpp"
#include "ecal/lanes/fits.hpp"
#include "ecal/ratio_time_warps.hpp"
#include "ecal/refit.hpp"

namespace fedreco::ecal {
namespace {

/// Fits one digi per thread. The few digis that need double precision are fitted by a second kernel, so that this one
/// needs fewer registers.
void fit_in_threads(const ExecSpace& exec, DeviceView<const Digi> digis, const Calibration& calibration,
                    DeviceView<Amplitude> amplitudes, Workspace& workspace) {
  const auto precisions = workspace.take<Precision>(digis.size());
  launch(
      "fedreco::ecal::multifit::float", range(exec, digis.size()), KOKKOS_LAMBDA(int i) {
        const Digi digi = load_wide<8>(digis(i));
        Amplitude amplitude;
        Precision precision = start_amplitude(digi, calibration, amplitude);
        store_wide(amplitudes(i), amplitude);
        if (precision == Precision::in_float) {
          const Multifit<float> state = fit_amplitude<float>(digi, calibration);
          if (state.needs_double()) {
            precision = Precision::in_double;
          } else {
            state.store(0, amplitudes(i));
          }
        }
        precisions(i) = precision;
      });
  refit_in_double(exec, digis, calibration, amplitudes, precisions, workspace);
}

void prefetch_constants(const DeviceView<const Digi>& digis, std::size_t current, const Calibration& calibration) {
  constexpr std::size_t ahead = 12;
  const std::uint32_t crystal = digis(std::min(current + ahead, digis.size() - 1)).crystal;
  lanes::prefetch(span_of(calibration.crystals, crystal, 1));
  lanes::prefetch(span_of(calibration.lasers, crystal, 1));
}

/// Fills one row of ecal/rechits.
struct HitKernel {
  Unpacked unpacked;
  DeviceView<const Amplitude> amplitudes;
  DeviceView<const PeakTime> times;
  DeviceView<const std::uint64_t> event_times;
  Calibration calibration;

  // Inlining make_hit keeps HitConstants in registers, which saves a tenth of the instructions.
  FEDRECO_FLATTEN KOKKOS_FUNCTION void operator()(std::size_t i) const {
    const std::uint64_t event_time = event_times.empty() ? 0 : event_times(unpacked.events(i));
    const Amplitude amplitude = load_wide(amplitudes(i));
    const std::uint32_t index = unpacked.digis(i).crystal;
    const Crystal& crystal = calibration.crystals(index);
    const HitConstants constants{crystal, calibration.part_of(index), calibration.lasers(index),
                                 calibration.laser_times(crystal.laser_region)};
    const Hit hit = make_hit(amplitude, load_wide<8>(times(i)), event_time, constants);
    const Hits& hits = unpacked.hits;
    hits.amplitude(i) = amplitude.value;
    hits.chi2(i) = amplitude.chi2;
    hits.energy(i) = hit.energy;
    hits.time(i) = hit.time;
    hits.flags(i) = hit.flags;
    hits.extra(i) = hit.extra;
    if (!unpacked.amplitude_errors.empty()) unpacked.amplitude_errors(i) = amplitude.error;
  }
};

}  // namespace

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device) {
  const auto copy = [&](const auto& table) { return make_resident(exec, device, table); };
  return {{copy(calibration.routes), copy(calibration.crystals), copy(calibration.lasers),
           copy(calibration.laser_times), copy(calibration.shapes), copy(calibration.parts), calibration.fit,
           calibration.every_crossing}};
}

DeviceView<const Amplitude> fit_amplitudes(const ExecSpace& exec, DeviceView<const Digi> digis,
                                           const Calibration& calibration, Workspace& workspace) {
  const auto amplitudes = workspace.take<Amplitude>(digis.size());
  if (workspace.schedule() == Schedule::teams) {
    fit_in_threads(exec, digis, calibration, amplitudes, workspace);
  } else if constexpr (!on_gpu) {
    for_each_host_chunk(
        "fedreco::ecal::multifit::lanes", exec, digis.size(), lane_chunk, [&](std::size_t first, std::size_t count) {
          fit_amplitudes_in_lanes(span_of(digis, first, count), calibration, span_of(amplitudes, first, count));
        });
  }
  return amplitudes;
}

DeviceView<const PeakTime> find_times(const ExecSpace& exec, DeviceView<const Digi> digis,
                                      const Calibration& calibration, Workspace& workspace) {
  const auto times = workspace.take<PeakTime>(digis.size());
  if (workspace.schedule() == Schedule::teams) {
    find_times_in_warps(exec, digis, calibration, times, workspace);
  } else if constexpr (!on_gpu) {
    for_each_host_chunk("fedreco::ecal::ratio_time::lanes", exec, digis.size(), lane_chunk,
                        [&](std::size_t first, std::size_t count) {
                          find_times_in_lanes(span_of(digis, first, count), calibration, span_of(times, first, count));
                        });
  }
  return times;
}

void build_hits(const ExecSpace& exec, const Unpacked& unpacked, DeviceView<const Amplitude> amplitudes,
                DeviceView<const PeakTime> times, std::span<const std::uint64_t> event_times,
                const Calibration& calibration, Workspace& workspace) {
  const HitKernel kernel{unpacked, amplitudes, times, workspace.to_device(exec, event_times), calibration};
  if (workspace.schedule() == Schedule::teams) {
    launch("fedreco::ecal::build_hits::threads", range(exec, amplitudes.size()), kernel);
  } else {
    for_each_host_chunk("fedreco::ecal::build_hits::lanes", exec, amplitudes.size(), lane_chunk,
                        [&](std::size_t first, std::size_t count) {
                          for (std::size_t i = first; i < first + count; ++i) {
                            prefetch_constants(unpacked.digis, i, calibration);
                            kernel(i);
                          }
                        });
  }
}

}  // namespace fedreco::ecal
