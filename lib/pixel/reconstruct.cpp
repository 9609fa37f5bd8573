#include "pixel/reconstruct.hpp"

#include <array>

#include "core/input_error.hpp"
#include "daq/collect_errors.hpp"
#include "pixel/collect.hpp"
#include "pixel/collections.hpp"
#include "pixel/sources.hpp"

namespace fedreco::pixel {

struct PayloadErrors {
  RawSource source;

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t count(int fragment) const { return source.error_counts[fragment]; }
  [[nodiscard]] KOKKOS_FUNCTION ErrorRecord record(int fragment, std::uint32_t index) const {
    return source.explain_word(fragment, source.error_words[source.segment(fragment).first_slot + index]);
  }
};

namespace {

template <class Source>
void cluster(const ExecSpace& exec, const Source& source, Thresholds thresholds, bool with_digis,
             Workspace& workspace) {
  const Staging staging{
      take_zeroed<ModuleTally>("fedreco::pixel::clear_tallies", exec, source.events() * module_count, workspace),
      workspace.take<StagedCluster>(source.slots() + Staging::spare_clusters),
      workspace.take<StagedDigi>(with_digis ? source.slots() : 0)};
  if (source.segments() > 0) {
    const auto schedule = workspace.schedule() == Schedule::lanes ? cluster_in_lanes<Source> : cluster_in_teams<Source>;
    schedule(exec, source, thresholds, staging, workspace);
  }
  collect(exec, staging, with_digis, workspace);
}

// About as many as a FED reads.
constexpr int segment_modules = 16;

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
  RawSource source{block, conditions, workspace.take<std::uint32_t>(block.fragments.size()), {}};
  source.error_words = workspace.take<std::int32_t>(source.slots());
  cluster(exec, source, conditions.thresholds, with_digis, workspace);
  daq::collect_errors(exec, errors_name, block, PayloadErrors{source}, workspace);
}

void find_clusters(const ExecSpace& exec, std::span<const std::vector<CalibratedDigi>> events, Thresholds thresholds,
                   Workspace& workspace) {
  std::vector<Digi> digis;
  std::vector<Segment> segments;
  std::vector<std::uint32_t> offsets{0};
  std::size_t largest = 0;
  for (std::uint32_t event = 0; event < events.size(); ++event) {
    std::array<std::vector<Digi>, module_count / segment_modules> groups;
    for (const CalibratedDigi& digi : events[event]) {
      if (digi.module == CalibratedDigi::invalid_module) continue;
      const Digi packed = checked(digi);
      groups[digi.module / segment_modules].push_back(packed);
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
  cluster(exec, source, thresholds, true, workspace);
}

}  // namespace fedreco::pixel
