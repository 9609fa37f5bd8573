#include "hcal/reconstruct.hpp"

#include "core/algorithms/scan.hpp"
#include "core/atomics.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {
namespace {

Anodes find_anodes(const ExecSpace& exec, const Unpacked& unpacked, const Calibration& calibration,
                   Workspace& workspace) {
  const std::size_t per_event = unpacked.channels.empty() ? 0 : calibration.anodes.size();
  const Anodes anodes{unpacked.channels, workspace.take<std::uint32_t>((unpacked.offsets.size() - 1) * per_event),
                      per_event};
  const Settings settings = calibration.settings;
  fill("fedreco::hcal::clear_anodes", exec, anodes.rows, Anodes::none);
  launch(
      "fedreco::hcal::find_anodes", range(exec, anodes.channels.size()), KOKKOS_LAMBDA(int i) {
        const Channel& channel = anodes.channels(i);
        if (is_anode(channel, settings)) atomic::lower_to(anodes.row_of(channel), static_cast<std::uint32_t>(i));
      });
  return anodes;
}

HitSource choose_channels(const ExecSpace& exec, const Unpacked& unpacked, const Anodes& anodes,
                          const Calibration& calibration, Workspace& workspace) {
  const Settings settings = calibration.settings;
  const auto rows = scan_counts<std::uint32_t>(
      "fedreco::hcal::count_hits", exec, anodes.channels.size(),
      KOKKOS_LAMBDA(int i)->std::uint32_t {
        const Channel& channel = anodes.channels(i);
        return gives_central_hit(channel, settings) || gives_summed_hit(channel, settings) ||
                       (is_anode(channel, settings) && anodes.gives_hit(i))
                   ? 1
                   : 0;
      },
      workspace);
  const auto hits = workspace.produce<Hits>(Hits::name, unpacked.offsets.size() - 1, rows.total);
  const auto channel_of_hit = workspace.take<std::uint32_t>(rows.total);
  const auto starts = rows.starts;
  const auto hit_offsets = hits.offsets;
  launch(
      "fedreco::hcal::hit_offsets", range(exec, hits.offsets.size()),
      KOKKOS_LAMBDA(int event) { hit_offsets(event) = starts(unpacked.offsets(event)); });
  launch(
      "fedreco::hcal::list_hits", range(exec, anodes.channels.size()), KOKKOS_LAMBDA(int i) {
        if (starts(i) != starts(i + 1)) channel_of_hit(starts(i)) = i;
      });
  return {anodes, channel_of_hit, hits, calibration.hb_minus};
}

}  // namespace

Calibration upload(const ExecSpace& exec, const HostCalibration& host, Arena& device) {
  const auto copy = [&](const auto& table) { return make_resident(exec, device, table); };
  return {.routes = {copy(host.boards), copy(host.channels), copy(host.twin_boards)},
          .sipm_cells = copy(host.sipm_cells),
          .hpd_cells = copy(host.hpd_cells),
          .anodes = copy(host.anodes),
          .tubes = copy(host.tubes),
          .summed_cells = copy(host.summed_cells),
          .window_sums = copy(host.window_sums),
          .bins = copy(host.bins),
          .pulses = copy(host.pulses),
          .hb_minus = copy(host.hb_minus),
          .settings = host.settings};
}

void build_hits(const ExecSpace& exec, const Unpacked& unpacked, const Calibration& calibration, Workspace& workspace) {
  const Anodes anodes = find_anodes(exec, unpacked, calibration, workspace);
  const HitSource source = choose_channels(exec, unpacked, anodes, calibration, workspace);
  if (workspace.schedule() == Schedule::teams) {
    build_hits_in_threads(exec, source, calibration, workspace);
  } else if constexpr (!on_gpu) {
    build_hits_in_lanes(exec, source, calibration);
  }
}

}  // namespace fedreco::hcal
