#include "campaign/chain.hpp"
#include "pixel/reconstruct.hpp"
#include "sim/pixel_detector.hpp"
#include "sim/pixel_geometry.hpp"
#include "tracking/reconstruct.hpp"

namespace fedreco::campaign {
namespace {

using namespace pixel;
using namespace tracking;

class PixelChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const Job& job, const io::Conditions& conditions, io::RunLumi at,
                      Arena& memory) override {
    conditions_ = upload(exec, conditions.get<Cabling>(at), conditions.get<Gains>(at), conditions.get<Thresholds>(at),
                         job.pixel, memory);
    if (!job.runs("hits")) return;
    const Field field = job.runs("tracks") ? conditions.get<Field>(at) : Field{};
    const auto setup = make_setup(conditions.get<Geometry>(at), conditions.get<BeamSpot>(at), field, job.tracking);
    setup_ = make_resident(exec, memory, setup).data();
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const Extras extras{.digis = context.job.keeps(Digis::name), .edges = context.job.runs("hits")};
    const Unpacked unpacked =
        context.timed("pixel", [&] { return unpack_and_cluster(exec, block, conditions_, extras, workspace); });
    const GivenUp given_up = extras.edges ? track(context, unpacked.found) : GivenUp();
    context.timed("pixel", [&] { collect_errors(exec, unpacked, given_up, workspace); });
  }

 private:
  GivenUp track(BlockContext& context, const FoundClusters& clusters) const {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    // The block of no events, which shows a job its columns, comes before any conditions.
    const Setup* setup = setup_ != nullptr ? setup_ : workspace.copy_in(exec, std::vector<Setup>(1)).data();
    const Hits hits = context.timed("hits", [&] { return make_hits(exec, clusters, setup, workspace); });
    if (!context.job.runs("tracks")) return {};
    const FoundTracks found = context.timed("tracks", [&] { return find_tracks(exec, hits, setup, workspace); });
    context.failed_events["tracks"] = found.given_up;
    if (!context.job.runs("vertices")) return found.given_up;
    return context.failed_events["vertices"] =
               context.timed("vertices", [&] { return find_vertices(exec, found, setup, workspace); });
  }

  DeviceConditions conditions_;
  const Setup* setup_ = nullptr;  ///< In device memory.
};

}  // namespace

DetectorEntry pixel_entry() {
  using Kind = BuiltinTable::Kind;
  constexpr daq::Detector detector = daq::Detector::pixel;
  return {detector,
          {{"pixel",
            detector,
            {Digis::name, Clusters::name, Modules::name, errors_name},
            table_names<Cabling, Gains, Thresholds>()},
           {"hits", detector, {Hits::name}, table_names<Geometry, BeamSpot>(), {"pixel"}},
           {"tracks", detector, {Tracks::name}, table_names<Field>(), {"hits"}},
           {"vertices", detector, {Vertices::name}, {}, {"tracks"}}},
          {BuiltinTable::of(Kind::map, "--pixel-cabling", sim::pixel_cabling),
           BuiltinTable::of(Kind::calibration, "--pixel-gains", sim::pixel_gains),
           BuiltinTable::of<Thresholds>(Kind::cms_default, "--pixel-thresholds", [] { return Thresholds{}; }),
           BuiltinTable::of(Kind::map, "--pixel-geometry", sim::pixel_geometry),
           BuiltinTable::of<BeamSpot>(Kind::calibration, "--beam-spot X,Y,Z", [] { return BeamSpot{}; }),
           BuiltinTable::of<Field>(Kind::cms_default, "--field TESLA", [] { return Field{}; })},
          [] { return std::make_unique<PixelChain>(); }};
}

}  // namespace fedreco::campaign
