#include "campaign/chain.hpp"
#include "ecal/reconstruct.hpp"
#include "io/constants_entry.hpp"

namespace fedreco::campaign {
namespace {

using namespace ecal;

class EcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const Job& job, const io::Conditions& conditions, io::RunLumi at,
                      Arena& memory) override {
    ecal::Conditions own;
    own.map = conditions.get<EndcapMap>(at);
    for (const ConstantSpec& spec : constant_specs()) {
      own[spec.constant] = io::load_constants<Constants>(conditions.find(spec.table_name, at), spec.constant);
    }
    calibration_ = upload(exec, HostCalibration(own, job.ecal), memory);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    Calibration calibration = calibration_;
    calibration.fit = context.job.ecal.fit;  // It decides the columns, also of a block that has no conditions.
    const Unpacked unpacked = context.timed(
        "ecal_unpack", [&] { return unpack(exec, block, calibration, context.job.keeps(Digis::name), workspace); });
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

DetectorEntry ecal_entry() {
  using Kind = BuiltinTable::Kind;
  std::vector tables{BuiltinTable::of(Kind::map, "--ecal-map", EndcapMap::from_rules)};
  for (const ConstantSpec& spec : constant_specs()) {
    tables.push_back({std::string(spec.table_name), spec.is_cms_default ? Kind::cms_default : Kind::calibration,
                      std::string(spec.flag), [&spec] { return Constants(spec.constant).to_table(); }});
  }
  const Step step{.name = "ecal",
                  .detector = daq::Detector::ecal,
                  .collections = {Digis::name, Hits::name, errors_name},
                  .tables = members_of<std::string>(tables, &BuiltinTable::name),
                  .without_time = "some events have no time, so their ECAL hits get no laser correction"};
  return {step.detector, {step}, tables, [] { return std::make_unique<EcalChain>(); }};
}

}  // namespace fedreco::campaign
