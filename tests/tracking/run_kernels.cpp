#include <cmath>

#include "pixel/digi_source.hpp"
#include "pixel/reconstruct.hpp"
#include "pixel/results.hpp"
#include "sim/pixel_geometry.hpp"
#include "tracking/reconstruct.hpp"
#include "tracking/results.hpp"

namespace fedreco::tracking {
namespace {

/// A row's members, in the order of its collection's columns.
template <class... Members>
std::vector<std::span<std::byte>> bytes_of_each(Members&... members) {
  return {std::as_writable_bytes(std::span(&members, 1))...};
}
auto cells_of(HitRow& row) {
  return bytes_of_each(row.module, row.x, row.y, row.z, row.x_local, row.y_local, row.err_x, row.err_y, row.size_x,
                       row.size_y, row.iphi);
}
auto cells_of(TrackRow& row) {
  return bytes_of_each(row.charge, row.pt, row.eta, row.phi, row.tip, row.zip, row.chi2_ndof, row.n_hits, row.hits,
                       row.vertex, row.cov_circle, row.cov_line);
}
auto cells_of(VertexRow& row) { return bytes_of_each(row.z, row.err_z, row.chi2, row.ndof, row.n_tracks, row.sum_pt2); }

template <class Row>
void unpack(const CollectionBytes& collection, std::vector<Row> Event::*rows, std::vector<Event>& events) {
  for (const ColumnBytes& column : collection.columns) {
    if (column.info.type != ValueType::of<float>()) continue;
    if (std::ranges::all_of(values_in<float>(column.bytes), [](float value) { return std::isfinite(value); })) continue;
    throw std::logic_error(collection.name + "/" + column.info.name + " is not finite");
  }
  for (std::size_t event = 0; event < events.size(); ++event) {
    for (std::int64_t index = collection.offsets[event]; index < collection.offsets[event + 1]; ++index) {
      auto column = collection.columns.begin();
      for (const std::span<std::byte> cell : cells_of((events[event].*rows).emplace_back())) {
        std::ranges::copy(column++->bytes.subspan(index * cell.size(), cell.size()), cell.begin());
      }
    }
  }
}

struct Block {
  ExecSpace exec;
  Workspace workspace;
  Arena resident{Memory::device};
  DeviceSetup setup;
  BeamSpots beam_spots;

  explicit Block(const Options& options) : workspace(options.tuning), beam_spots{options.beam_spot} {
    static const Geometry builtin = sim::pixel_geometry();
    const Geometry& geometry = options.geometry != nullptr ? *options.geometry : builtin;
    setup = upload_setup(exec, geometry, {}, options.config, resident);
  }

  template <class Columns, class Row>
  Columns pack(const std::vector<Event>& events, std::vector<Row> Event::*rows) {
    std::vector<std::int64_t> offsets{0};
    for (const Event& event : events) offsets.push_back(offsets.back() + std::ssize(event.*rows));
    const auto collection = workspace.produce<Columns>(Columns::name, events.size(), offsets.back());
    const std::vector<ColumnBytes>& columns = workspace.products(exec).back().columns;
    std::vector<std::vector<std::byte>> values(columns.size());
    for (const Event& event : events) {
      for (Row row : event.*rows) {
        auto column = values.begin();
        for (const Bytes cell : cells_of(row)) append_bytes(*column++, cell);
      }
    }
    const auto copy = [&](const void* to, Bytes from) {
      copy_from_host(exec, const_cast<void*>(to), from.data(), from.size());
    };
    copy(collection.offsets.data(), bytes_of(offsets));
    for (std::size_t i = 0; i < columns.size(); ++i) copy(columns[i].bytes.data(), values[i]);
    return collection;
  }

  std::vector<Event> finish(const pixel::FoundClusters& clusters) {
    return finish(make_hits(exec, clusters, setup, beam_spots, workspace));
  }
  std::vector<Event> finish(const Hits& hits) { return finish(find_tracks(exec, hits, setup, workspace)); }

  std::vector<Event> finish(const FoundTracks& tracks) {
    const auto given_up = workspace.to_host(exec, find_vertices(exec, tracks, setup, workspace));
    std::vector<Event> events(given_up.size());
    for (const CollectionBytes& product : workspace.products(exec)) {
      const CollectionBytes collection = workspace.to_host(exec, product);
      exec.fence();
      if (collection.name == Hits::name) unpack(collection, &Event::hits, events);
      if (collection.name == Tracks::name) unpack(collection, &Event::tracks, events);
      if (collection.name == Vertices::name) unpack(collection, &Event::vertices, events);
    }
    for (std::size_t event = 0; event < events.size(); ++event) events[event].given_up = given_up[event];
    return events;
  }
};

}  // namespace

std::vector<Event> from_raw(const std::vector<Fragments>& events, const Options& options) {
  Block block(options);
  Arena pinned(Memory::pinned);
  const pixel::Detector& detector = pixel::Detector::builtin();
  const pixel::DeviceConditions conditions{pixel::upload(block.exec, detector.cabling, block.resident),
                                           pixel::upload(block.exec, detector.gains, {}, block.resident),
                                           {detector.thresholds}};
  const auto checked = daq::upload_and_check(block.exec, make_block(events, pinned), {}, block.workspace);
  return block.finish(
      pixel::unpack_and_cluster(block.exec, checked, conditions, {.edges = true}, block.workspace).found);
}

std::vector<Event> from_digis(const std::vector<std::vector<pixel::CalibratedDigi>>& events, const Options& options) {
  Block block(options);
  return block.finish(pixel::cluster_digis(block.exec, events, {}, block.workspace));
}

std::vector<Event> from_hits(const std::vector<Event>& events, const Options& options) {
  Block block(options);
  return block.finish(block.pack<Hits>(events, &Event::hits));
}

std::vector<Event> from_tracks(const std::vector<Event>& events, const Options& options) {
  Block block(options);
  return block.finish(FoundTracks{block.pack<Tracks>(events, &Event::tracks),
                                  make_resident(block.exec, block.resident, std::vector<std::uint8_t>(events.size()))});
}

}  // namespace fedreco::tracking
