#include "detectors/chain.hpp"
#include "detectors/hcal/description.hpp"
#include "detectors/hcal/era_choices.hpp"
#include "hcal/reconstruct.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco {
namespace {

using namespace hcal;

class HcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables, Arena& memory) override {
    hcal::Conditions own;
    // An invented map would give real digis wrong ids, so they get no map instead.
    const bool has_map = tables.origin == Origin::simulate || !tables[ElectronicsMap::table_name].builtin;
    own.map = has_map ? tables.get<ElectronicsMap>() : ElectronicsMap();
    const EraChoices choices = EraChoices::of(config, tables);
    own.shape = {choices.sipm_shape};
    own.hb_minus = choices.hb_minus;
    for (const ConstantSpec& spec : constant_specs()) {
      own[spec.constant] = io::load_constants<Constants>(tables[spec.table_name], spec.constant);
    }
    Config chosen = config.get<Config>();
    chosen.chi2_switch = choices.chi2_switch;
    chosen.phase_as_in_simulation = choices.phase_as_in_simulation;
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
