#include "detectors/chain.hpp"
#include "detectors/hcal/description.hpp"
#include "detectors/hcal/era_choices.hpp"
#include "hcal/reconstruct.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco {
namespace {

using namespace hcal;

ElectronicsMap map_for(const Tables& tables) {
  if (!tables[ElectronicsMap::table_name].builtin) return tables.get<ElectronicsMap>();
  // An invented map would give real digis wrong ids, so they get no map instead.
  if (tables.origin != Origin::simulate) return {};
  return tables.is_simulated_run1() ? ElectronicsMap::from_run1_rules() : tables.get<ElectronicsMap>();
}

class HcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables, Arena& memory) override {
    hcal::Conditions own;
    own.map = map_for(tables);
    const EraChoices choices = EraChoices::of(config, tables);
    own.shape = {choices.sipm_shape};
    own.hb_minus = choices.hb_minus;
    own.sums_vme_channels = choices.sums_vme_channels;
    own.has_outer_sipms = tables.era() != daq::Era::run1;
    for (const ConstantSpec& spec : constant_specs()) {
      own[spec.constant] = io::load_constants<Constants>(tables[spec.table_name], spec.constant);
    }
    Config chosen = config.get<Config>();
    chosen.chi2_switch = choices.chi2_switch;
    chosen.phase_as_in_simulation = choices.phase_as_in_simulation;
    chosen.windows = choices.windows;
    calibration_ = upload(exec, HostCalibration(own, chosen), memory);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const Kept kept{context.config.keeps(Digis::name), context.config.keeps(Samples::name)};
    const Unpacked unpacked = context.timed("hcal_unpack", [&] {
      return unpack(exec, block, frame_boards(exec, block, context.config.check_crc, workspace), calibration_.routes,
                    kept, workspace);
    });
    context.timed("hcal_hits", [&] { build_hits(exec, unpacked, calibration_, workspace); });
  }

 private:
  Calibration calibration_{};
};

}  // namespace

std::unique_ptr<Chain> hcal::make_chain() { return std::make_unique<HcalChain>(); }

}  // namespace fedreco
