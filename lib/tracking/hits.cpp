#include "tracking/launch.hpp"
#include "tracking/position.hpp"
#include "tracking/reconstruct.hpp"

namespace fedreco::tracking {
namespace {

struct HitKernel {
  pixel::Clusters clusters;
  DeviceView<const pixel::EdgeCharges> edges;
  DeviceSetup setup;
  BeamSpot first_beam_spot;
  DeviceView<const BeamSpotChange> changes;
  Hits hits;

  [[nodiscard]] KOKKOS_FUNCTION int changes_up_to(int row) const {
    return first_not_before(0, static_cast<int>(changes.size()),
                            [&](int i) { return clusters.offsets(changes(i).first_event) <= row; });
  }

  template <class Float>
  [[nodiscard]] KOKKOS_FUNCTION std::array<Float, 3> beam_spot_at(int first) const {
    const auto after = [&](int count) { return count == 0 ? first_beam_spot : changes(count - 1).beam_spot; };
    const int count = changes_up_to(first);
    if (is_scalar<Float> || count == changes_up_to(first + width_of<Float> - 1)) {
      const BeamSpot spot = after(count);
      return {splat<Float>(spot.position[0]), splat<Float>(spot.position[1]), splat<Float>(spot.position[2])};
    }
    const auto along = [&](int axis) {
      return from_lanes<Float>([&](int lane) { return after(changes_up_to(first + lane)).position[axis]; });
    };
    return {along(0), along(1), along(2)};
  }

  template <class Float>
  KOKKOS_FUNCTION void run(int first) const {
    using Int = IntOf<Float>;
    using pixel::EdgeCharges;
    const auto frame = gather_records<ModuleFrame, Float>(
        [&](int lane) { return setup.frames(clusters.module(first + lane)).data(); });
    const auto charge = [&](std::int32_t EdgeCharges::*edge) {
      return to_float(from_lanes<Int>([&](int lane) { return edges(first + lane).*edge; }));
    };
    const auto along = [&](int axis, const DeviceView<std::uint16_t>& low, const DeviceView<std::uint16_t>& high,
                           Float low_charge, Float high_charge) {
      return Projection<Float>{load_rows<Int>(low, first),
                               load_rows<Int>(high, first),
                               low_charge,
                               high_charge,
                               frame.shift[axis],
                               frame.origin[axis],
                               frame.errors[3 * axis],
                               frame.errors[3 * axis + 1],
                               frame.errors[3 * axis + 2],
                               frame.rocs[axis]};
    };

    const Estimate<Float> x = estimate<pixel::Rows>(
        along(0, clusters.min_row, clusters.max_row, charge(&EdgeCharges::min_row), charge(&EdgeCharges::max_row)),
        frame.depth_ratio, setup->config.hits.edge_error_x);
    const Estimate<Float> y = estimate<pixel::Columns>(
        along(1, clusters.min_col, clusters.max_col, charge(&EdgeCharges::min_col), charge(&EdgeCharges::max_col)),
        frame.depth_ratio, setup->config.hits.edge_error_y);
    const std::array<Float, 3> beam_spot = beam_spot_at<Float>(first);
    const auto global = [&](int axis) {
      const Float from_centre = frame.axes.x[axis] * x.position + frame.axes.y[axis] * y.position;
      return from_centre + frame.centre[axis] - beam_spot[axis];
    };

    store_rows(hits.x, first, global(0));
    store_rows(hits.y, first, global(1));
    store_rows(hits.z, first, global(2));
    store_rows(hits.module, first, load_rows<Int>(clusters.module, first));
    store_rows(hits.x_local, first, x.position);
    store_rows(hits.y_local, first, y.position);
    store_rows(hits.err_x, first, x.error);
    store_rows(hits.err_y, first, y.error);
    store_rows(hits.size_x, first, x.size);
    store_rows(hits.size_y, first, y.size);
  }

  template <class Float>
  KOKKOS_FUNCTION void finish(int first) const {
    store_rows(hits.iphi, first, coarse_azimuth(load_rows<Float>(hits.x, first), load_rows<Float>(hits.y, first)));
  }
};

}  // namespace

Hits make_hits(const ExecSpace& exec, const pixel::FoundClusters& clusters, const DeviceSetup& setup,
               const BeamSpots& beam_spots, Workspace& workspace) {
  const DeviceView<const std::int64_t> offsets = clusters.clusters.offsets;
  const std::size_t rows = clusters.clusters.module.size();
  const auto hits = workspace.produce<Hits>(Hits::name, offsets.size() - 1, rows);
  launch(
      "fedreco::tracking::hits::offsets", range(exec, offsets.size()),
      KOKKOS_LAMBDA(int event) { hits.offsets(event) = offsets(event); });
  const HitKernel kernel{clusters.clusters,
                         clusters.edges,
                         setup,
                         beam_spots.first,
                         workspace.copy_to_device(exec, beam_spots.later),
                         hits};
  for_each_batch("fedreco::tracking::hits::estimate", exec, rows, kernel, workspace);
  return hits;
}

}  // namespace fedreco::tracking
