#include "detectors/chain.hpp"
#include "detectors/pixel/description.hpp"
#include "detectors/pixel/detector_tables.hpp"
#include "detectors/pixel/era_choices.hpp"
#include "pixel/reconstruct.hpp"
#include "tracking/reconstruct.hpp"

namespace fedreco {
namespace {

using namespace pixel;
using namespace tracking;

class PixelChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables, Arena& memory) override {
    const EraChoices choices = EraChoices::of(config, tables);
    Gains gains = gains_for(tables);
    if (gains.form() != choices.gain_form) gains.set_form(choices.gain_form);
    conditions_ = upload(exec, cabling_for(tables), gains, choices.clustering, config.get<pixel::Config>(), memory);
    if (!config.runs("hits")) return;
    const Field field = config.runs("tracks") ? tables.get<Field>() : Field{};
    setup_ =
        upload_setup(exec, geometry_for(tables), tables.get<BeamSpot>(), field, config.get<tracking::Config>(), memory);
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
    const Hits hits = context.timed("hits", [&] { return make_hits(exec, clusters, setup_, workspace); });
    if (!context.config.runs("tracks")) return {};
    const FoundTracks found = context.timed("tracks", [&] { return find_tracks(exec, hits, setup_, workspace); });
    context.failed_events["tracks"] = found.given_up;
    if (!context.config.runs("vertices")) return found.given_up;
    return context.failed_events["vertices"] =
               context.timed("vertices", [&] { return find_vertices(exec, found, setup_, workspace); });
  }

  DeviceConditions conditions_;
  DeviceSetup setup_;
};

}  // namespace

std::unique_ptr<Chain> pixel::make_chain() { return std::make_unique<PixelChain>(); }

}  // namespace fedreco
