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
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables,
                      TableCache& cache) override {
    const auto cabling =
        cache.get("pixel cabling", tables, names_of<Cabling, BadRocs>(), [&](const Tables& own, Arena& memory) {
          Cabling rocs = *cache.get("cabling on the host", own, names_of<Cabling>(),
                                    [](const Tables& one, Arena& /*memory*/) { return cabling_for(one); });
          own.get<BadRocs>().flag_in(rocs);
          return upload(exec, rocs, memory);
        });
    const auto gains = cache.get("pixel gains", tables, tables_of_choices(), [&](const Tables& own, Arena& memory) {
      const EraChoices choices = EraChoices::of(config, own);
      Gains codes = gains_for(own);
      if (codes.form() != choices.gain_form) codes.set_form(choices.gain_form);
      return std::pair(upload(exec, codes, config.get<pixel::Config>(), memory), choices.clustering);
    });
    conditions_ = {*cabling, gains->first, gains->second};
    parts_ = {cabling, gains};
    if (!config.runs("hits")) return;
    const auto setup =
        cache.get("tracking", tables, names_of<Cabling, Geometry, Field>(), [&](const Tables& own, Arena& memory) {
          // A job that has pixel data and no field was refused, if it makes tracks.
          const Field field = config.runs("tracks") ? own.get<Field>() : Field{};
          return upload_setup(exec, geometry_for(own), field.is_off() ? Field{} : field, config.get<tracking::Config>(),
                              memory);
        });
    setup_ = *setup;
    parts_.push_back(setup);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const Extras extras{.digis = context.config.uses(Digis::name), .edges = context.config.runs("hits")};
    const Unpacked unpacked =
        context.timed("pixel", [&] { return unpack_and_cluster(exec, block, conditions_, extras, workspace); });
    const GivenUp given_up = extras.edges ? track(context, unpacked.found) : GivenUp();
    context.timed("pixel", [&] { collect_errors(exec, unpacked, given_up, workspace); });
  }

 private:
  BeamSpots beam_spots_in(const BlockContext& context) {
    BeamSpots spots;
    for (const auto& [first_event, entry] : context.entries_by_event(BeamSpot::table_name)) {
      if (entry != last_beam_spot_.first) last_beam_spot_ = {entry, entry->as<BeamSpot>()};
      if (first_event == 0) {
        spots.first = last_beam_spot_.second;
      } else {
        spots.later.push_back({first_event, last_beam_spot_.second});
      }
    }
    return spots;
  }

  GivenUp track(BlockContext& context, const FoundClusters& clusters) {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const BeamSpots beam_spots = beam_spots_in(context);
    const Hits hits = context.timed("hits", [&] { return make_hits(exec, clusters, setup_, beam_spots, workspace); });
    if (!context.config.runs("tracks")) return {};
    const FoundTracks found = context.timed("tracks", [&] { return find_tracks(exec, hits, setup_, workspace); });
    context.failed_events["tracks"] = found.given_up;
    if (!context.config.runs("vertices")) return found.given_up;
    return context.failed_events["vertices"] =
               context.timed("vertices", [&] { return find_vertices(exec, found, setup_, workspace); });
  }

  DeviceConditions conditions_;
  DeviceSetup setup_;
  TableCache::Parts parts_;
  std::pair<const io::ConditionsEntry*, BeamSpot> last_beam_spot_{};
};

}  // namespace

std::unique_ptr<Chain> pixel::make_chain() { return std::make_unique<PixelChain>(); }

}  // namespace fedreco
