#include "pixel/reconstruct.hpp"

#include <array>

#include "core/input_error.hpp"
#include "daq/collect_errors.hpp"
#include "pixel/collect.hpp"

namespace fedreco::pixel {

/// For the fragments of with_closing_fragments.
struct PayloadErrors {
  RawSource source;
  std::span<const daq::Fragment> extended;
  std::span<const std::uint8_t> given_up;

  [[nodiscard]] KOKKOS_FUNCTION bool is_closing(int place) const {
    return place - extended[place].event == source.block.offsets[extended[place].event + 1];
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t count(int place) const {
    const std::uint32_t event = extended[place].event;
    if (is_closing(place)) return !given_up.empty() && given_up[event] != 0 ? 1 : 0;
    return source.error_counts[place - event];
  }

  [[nodiscard]] KOKKOS_FUNCTION ErrorRecord record(int place, std::uint32_t index) const {
    const std::uint32_t event = extended[place].event;
    if (is_closing(place)) return {no_fed, ErrorType::work_limit, no_detid, given_up[event]};
    const int fragment = place - static_cast<int>(event);
    return source.explain_word(fragment, source.error_words[source.segment(fragment).first_slot + index]);
  }
};

namespace {

/// The block with an empty fragment after each event, which stands for the records of no FED.
daq::CheckedBlock with_closing_fragments(const ExecSpace& exec, const daq::CheckedBlock& block, Workspace& workspace) {
  const std::size_t count = block.fragments.size();
  const auto fragments = workspace.take<daq::Fragment>(count + block.events());
  const auto faults = workspace.take<daq::Faults>(fragments.size());
  const auto offsets = workspace.take<std::uint32_t>(block.offsets.size());
  launch(
      "fedreco::pixel::close_events", range(exec, count + offsets.size()), KOKKOS_LAMBDA(std::uint32_t i) {
        if (i < count) {
          fragments[i + block.fragments[i].event] = block.fragments[i];
          faults[i + block.fragments[i].event] = block.faults[i];
          return;
        }
        const auto event = static_cast<std::uint32_t>(i - count);
        offsets[event] = block.offsets[event] + event;
        if (event == 0) return;
        fragments[offsets[event] - 1] = {0, 0, event - 1, no_fed};
        faults[offsets[event] - 1] = {};
      });
  daq::CheckedBlock extended = block;
  extended.fragments = fragments;
  extended.faults = faults;
  extended.offsets = offsets;
  return extended;
}

template <class Source>
FoundClusters cluster(const ExecSpace& exec, const Source& source, Clustering clustering, Extras extras,
                      Workspace& workspace) {
  const Staging staging{
      take_zeroed<ModuleTally>("fedreco::pixel::clear_tallies", exec, source.events() * module_count, workspace),
      workspace.take<StagedCluster>(source.slots() + Staging::spare_clusters),
      workspace.take<StagedDigi>(extras.digis ? source.slots() : 0),
      workspace.take<EdgeCharges>(extras.edges ? source.slots() : 0)};
  if (source.segments() > 0) {
    const auto schedule = workspace.schedule() == Schedule::lanes ? cluster_in_lanes<Source> : cluster_in_teams<Source>;
    schedule(exec, source, clustering, staging, workspace);
  }
  return collect(exec, staging, extras, workspace);
}

Digi checked(const CalibratedDigi& digi) {
  if (digi.module >= module_count || digi.row >= module_rows || digi.col >= module_columns) {
    throw InputError("module " + std::to_string(digi.module) + ", row " + std::to_string(digi.row) + ", column " +
                     std::to_string(digi.col) + " is not a pixel of the detector");
  }
  return {make_key<std::int32_t>(digi.module, digi.row, digi.col), make_signal<std::int32_t>(digi.adc, digi.electrons)};
}

}  // namespace

void reconstruct(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                 bool with_digis, Workspace& workspace) {
  collect_errors(exec, unpack_and_cluster(exec, block, conditions, {.digis = with_digis}, workspace), {}, workspace);
}

Unpacked unpack_and_cluster(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                            Extras extras, Workspace& workspace) {
  RawSource source{block, conditions, workspace.take<std::uint32_t>(block.fragments.size()), {}};
  source.error_words = workspace.take<std::int32_t>(source.slots());
  return {cluster(exec, source, conditions.clustering, extras, workspace), source};
}

void collect_errors(const ExecSpace& exec, const Unpacked& unpacked, std::span<const std::uint8_t> given_up,
                    Workspace& workspace) {
  const daq::CheckedBlock block = with_closing_fragments(exec, unpacked.source.block, workspace);
  daq::collect_errors(exec, errors_name, block, PayloadErrors{unpacked.source, block.fragments, given_up}, workspace);
}

FoundClusters find_clusters(const ExecSpace& exec, std::span<const std::vector<CalibratedDigi>> events,
                            Clustering clustering, Workspace& workspace) {
  std::vector<Digi> digis;
  std::vector<Segment> segments;
  std::vector<std::uint32_t> offsets{0};
  std::size_t largest = 0;
  for (std::uint32_t event = 0; event < events.size(); ++event) {
    std::array<std::vector<Digi>, module_count / DigiSource::segment_modules> groups;
    for (const CalibratedDigi& digi : events[event]) {
      if (digi.module == CalibratedDigi::invalid_module) continue;
      const Digi packed = checked(digi);
      groups[digi.module / DigiSource::segment_modules].push_back(packed);
    }
    for (const std::vector<Digi>& group : groups) {
      if (group.empty()) continue;
      segments.push_back({static_cast<std::uint32_t>(digis.size()), static_cast<std::uint32_t>(group.size()), event});
      digis.insert(digis.end(), group.begin(), group.end());
      largest = std::max(largest, group.size());
    }
    offsets.push_back(static_cast<std::uint32_t>(segments.size()));
  }
  const DigiSource source{workspace.copy_in(exec, digis), workspace.copy_in(exec, segments),
                          workspace.copy_in(exec, offsets), largest};
  return cluster(exec, source, clustering, {.digis = true, .edges = true}, workspace);
}

}  // namespace fedreco::pixel
