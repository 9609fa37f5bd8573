#include "pixel/cluster.hpp"
#include "pixel/digi_source.hpp"
#include "pixel/reconstruct.hpp"
#include "pixel/results.hpp"

namespace fedreco::pixel {
namespace {

std::int64_t value_at(const ColumnBytes& column, std::size_t row) {
  if (column.info.type == ValueType::of<std::uint16_t>()) return values_in<std::uint16_t>(column.bytes)[row];
  if (column.info.type == ValueType::of<std::int32_t>()) return values_in<std::int32_t>(column.bytes)[row];
  return values_in<std::uint32_t>(column.bytes)[row];
}

template <class Row>
void unpack(const CollectionBytes& collection, std::vector<Row> EventResult::*rows, std::vector<EventResult>& events) {
  if (collection.offsets.front() != 0 || collection.offsets.back() != static_cast<std::int64_t>(collection.rows())) {
    throw std::logic_error(collection.name + " has offsets that do not span its rows");
  }
  for (std::size_t event = 0; event < events.size(); ++event) {
    for (std::int64_t index = collection.offsets[event]; index < collection.offsets[event + 1]; ++index) {
      Row& row = (events[event].*rows).emplace_back();
      for (std::size_t column = 0; column < row.size(); ++column)
        row[column] = value_at(collection.columns.at(column), index);
    }
  }
}

std::vector<EventResult> results_of(const ExecSpace& exec, Workspace& workspace, std::size_t count) {
  std::vector<EventResult> events(count);
  for (const CollectionBytes& product : workspace.products(exec)) {
    const CollectionBytes collection = workspace.to_host(exec, product);
    exec.fence();
    if (collection.name == Digis::name) unpack(collection, &EventResult::digis, events);
    if (collection.name == Clusters::name) unpack(collection, &EventResult::clusters, events);
    if (collection.name == Modules::name) unpack(collection, &EventResult::modules, events);
    if (collection.name == errors_name) unpack(collection, &EventResult::errors, events);
  }
  return events;
}

}  // namespace

FoundClusters cluster_digis(const ExecSpace& exec, std::span<const std::vector<CalibratedDigi>> events,
                            Clustering clustering, Workspace& workspace) {
  std::vector<Digi> digis;
  std::vector<Segment> segments;
  std::vector<std::uint32_t> offsets{0};
  std::size_t largest = 0;
  for (std::uint32_t event = 0; event < events.size(); ++event) {
    std::array<std::vector<Digi>, most_modules / DigiSource::segment_modules> groups;
    for (const CalibratedDigi& digi : events[event]) {
      if (digi.module == CalibratedDigi::invalid_module) continue;
      groups.at(digi.module / DigiSource::segment_modules)
          .push_back({make_key<std::int32_t>(digi.module, digi.row, digi.col),
                      make_signal<std::int32_t>(digi.adc, digi.electrons)});
    }
    for (const std::vector<Digi>& group : groups) {
      if (group.empty()) continue;
      segments.push_back({static_cast<std::uint32_t>(digis.size()), static_cast<std::uint32_t>(group.size()), event});
      digis.insert(digis.end(), group.begin(), group.end());
      largest = std::max(largest, group.size());
    }
    offsets.push_back(static_cast<std::uint32_t>(segments.size()));
  }
  Arena input(Memory::device, /*poison=*/true);
  const DigiSource source{make_resident(exec, input, digis), make_resident(exec, input, segments),
                          make_resident(exec, input, offsets), largest};
  const FoundClusters found = find_clusters(exec, source, clustering, {.digis = true, .edges = true}, workspace);
  exec.fence();
  return found;
}

std::vector<EventResult> reconstruct_events(const std::vector<Fragments>& events, const Detector& detector,
                                            const Tuning& tuning, bool check_crc) {
  const ExecSpace exec;
  Arena pinned(Memory::pinned, tuning.poison_buffers);
  Arena resident(Memory::device, tuning.poison_buffers);
  Workspace workspace(tuning);
  const DeviceConditions conditions{upload(exec, detector.cabling, resident),
                                    upload(exec, detector.gains, {}, resident),
                                    {detector.thresholds, detector.morphing, detector.cabling.layout().phase}};
  const auto block = daq::upload_and_check(exec, make_block(events, pinned), {.crc = check_crc}, workspace);
  collect_errors(exec, unpack_and_cluster(exec, block, conditions, {.digis = true}, workspace), {}, workspace);
  return results_of(exec, workspace, events.size());
}

std::vector<EventResult> cluster_events(const std::vector<std::vector<CalibratedDigi>>& events, Thresholds thresholds,
                                        const Tuning& tuning, bool morphing) {
  const ExecSpace exec;
  Workspace workspace(tuning);
  cluster_digis(exec, events, {thresholds, morphing}, workspace);
  return results_of(exec, workspace, events.size());
}

}  // namespace fedreco::pixel
