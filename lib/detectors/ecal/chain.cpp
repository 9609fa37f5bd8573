#include "detectors/chain.hpp"
#include "detectors/ecal/constant_tables.hpp"
#include "detectors/ecal/description.hpp"
#include "detectors/ecal/era_choices.hpp"
#include "ecal/reconstruct.hpp"

namespace fedreco {
namespace {

using namespace ecal;

class EcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables, Arena& memory) override {
    ecal::Conditions own;
    own.map = tables.get<EndcapMap>();
    for (const ConstantSpec& spec : constant_specs()) {
      own[spec.constant] = load(spec.constant, tables);
    }
    for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap})
      own[Constant::bunch_spacing].set(part, std::array{static_cast<float>(bunch_spacing(tables))});
    // Linear corrections alone also switch the laser correction on, with a stand-in response of 1.
    if (!is_given(Constant::laser, tables) && is_given(Constant::linear, tables))
      own[Constant::laser].times = own[Constant::linear].times;
    calibration_ = upload(exec, HostCalibration(own, config.get<Config>()), memory);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    Calibration calibration = calibration_;
    // The fit's settings decide which columns exist, so even a block without conditions needs them.
    calibration.fit = context.config.get<Config>().fit;
    const Unpacked unpacked = context.timed(
        "ecal_unpack", [&] { return unpack(exec, block, calibration, context.config.keeps(Digis::name), workspace); });
    const auto amplitudes =
        context.timed("ecal_multifit", [&] { return fit_amplitudes(exec, unpacked.digis, calibration, workspace); });
    const auto times =
        context.timed("ecal_time", [&] { return find_times(exec, unpacked.digis, calibration, workspace); });
    context.timed("ecal_hits",
                  [&] { build_hits(exec, unpacked, amplitudes, times, context.times, calibration, workspace); });
  }

 private:
  Calibration calibration_{};
};

}  // namespace

std::unique_ptr<Chain> ecal::make_chain() { return std::make_unique<EcalChain>(); }

}  // namespace fedreco
