#include "detectors/chain.hpp"
#include "detectors/era_rules.hpp"
#include "pixel/reconstruct.hpp"
#include "sim/pixel_detector.hpp"
#include "sim/pixel_geometry.hpp"
#include "tracking/reconstruct.hpp"

namespace fedreco {
namespace {

using namespace pixel;
using namespace tracking;

class PixelChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables, Arena& memory) override {
    const PixelChoices choices = PixelChoices::of(config, tables);
    auto gains = tables.get<Gains>();
    if (gains.form() != choices.gain_form) gains.set_form(choices.gain_form);
    conditions_ = upload(exec, tables.get<Cabling>(), gains, choices.clustering, config.pixel, memory);
    if (!config.runs("hits")) return;
    const Field field = config.runs("tracks") ? tables.get<Field>() : Field{};
    const auto setup = make_setup(tables.get<Geometry>(), tables.get<BeamSpot>(), field, config.tracking);
    setup_ = make_resident(exec, memory, setup).data();
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const Extras extras{.digis = context.config.keeps(Digis::name), .edges = context.config.runs("hits")};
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
    if (!context.config.runs("tracks")) return {};
    const FoundTracks found = context.timed("tracks", [&] { return find_tracks(exec, hits, setup, workspace); });
    context.failed_events["tracks"] = found.given_up;
    if (!context.config.runs("vertices")) return found.given_up;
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
  // The digis hold electrons, and so need the gains.
  BuiltinTable gains = BuiltinTable::of(Kind::stand_in, "--pixel-gains", sim::pixel_gains);
  gains.not_needed_for = {errors_name};
  return {detector,
          {{"pixel",
            detector,
            {Digis::name, Clusters::name, Modules::name, errors_name},
            table_names<Cabling, Gains, StatedGainForm, Thresholds>(),
            {},
            check_pixel_gains},
           {"hits", detector, {Hits::name}, table_names<Geometry, BeamSpot>(), {"pixel"}},
           {"tracks", detector, {Tracks::name}, table_names<Field>(), {"hits"}},
           {"vertices", detector, {Vertices::name}, {}, {"tracks"}}},
          {BuiltinTable::of(Kind::invented, "--pixel-cabling", sim::pixel_cabling), gains,
           BuiltinTable::of<StatedGainForm>(Kind::rule, "--pixel-gain-form", [] { return StatedGainForm{}; }),
           BuiltinTable::of<Thresholds>(Kind::rule, "--pixel-thresholds", [] { return Thresholds{}; }),
           BuiltinTable::of(Kind::invented, "--pixel-geometry", sim::pixel_geometry),
           BuiltinTable::of<BeamSpot>(Kind::stand_in, "--beam-spot", [] { return BeamSpot{}; }),
           BuiltinTable::of<Field>(Kind::rule, "--field", [] { return Field{}; })},
          [] { return std::make_unique<PixelChain>(); }};
}

}  // namespace fedreco
