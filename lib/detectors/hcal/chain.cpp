#include "detectors/chain.hpp"
#include "detectors/hcal/description.hpp"
#include "detectors/hcal/era_choices.hpp"
#include "hcal/reconstruct.hpp"

namespace fedreco {
namespace {

using namespace hcal;

HostCalibration calibration_for(const JobConfig& config, const Tables& tables, TableCache& cache) {
  const EraChoices choices = EraChoices::of(config, tables);
  hcal::Conditions own;
  own.map = map_for(tables);
  own.shape = {choices.sipm_shape};
  own.is_shape_given = given_by_user<SipmShape>(tables).has_value();
  own.reco_params = *cache.parsed(tables[RecoParams::table_name], RecoParams::from_table);
  own.characteristics = tables.get<SipmCharacteristics>();
  own.hb_minus = choices.hb_minus;
  own.sums_vme_channels = choices.sums_vme_channels;
  own.has_outer_sipms = tables.era() != daq::Era::run1;
  for (const ConstantSpec& spec : constant_specs()) {
    if (spec.constant == Constant::thresholds) continue;
    const auto parse = [&](const Table& table) { return Constants::from_table(spec.constant, table); };
    own[spec.constant] = *cache.parsed(tables[spec.table_name], parse);
  }
  Config chosen = config.get<Config>();
  chosen.chi2_switch = choices.chi2_switch;
  chosen.phase_as_in_simulation = choices.phase_as_in_simulation;
  chosen.windows = choices.windows;
  return {own, chosen};
}

class HcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables,
                      TableCache& cache) override {
    // Each cell holds values of all tables, so the calibration is one part.
    static const std::vector<std::string> names = std::ranges::find(all_steps(), "hcal", &Step::name)->tables;
    const auto made = cache.get("hcal", tables, names, [&](const Tables& own, Arena& memory) {
      return upload(exec, calibration_for(config, own, cache), memory);
    });
    calibration_ = *made;
    parts_ = {made};
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const Kept kept{context.config.uses(Digis::name), context.config.uses(Samples::name)};
    const Unpacked unpacked = context.timed("hcal_unpack", [&] {
      return unpack(exec, block, frame_boards(exec, block, context.config.check_crc, workspace), calibration_.routes,
                    kept, workspace);
    });
    context.timed("hcal_hits", [&] { build_hits(exec, unpacked, calibration_, workspace); });
  }

 private:
  Calibration calibration_{};
  TableCache::Parts parts_;
};

}  // namespace

std::unique_ptr<Chain> hcal::make_chain() { return std::make_unique<HcalChain>(); }

}  // namespace fedreco
