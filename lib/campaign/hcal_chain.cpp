#include "campaign/chain.hpp"
#include "hcal/reconstruct.hpp"
#include "io/constants_entry.hpp"

namespace fedreco::campaign {
namespace {

using namespace hcal;

class HcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const Job& job, const io::Conditions& conditions, io::RunLumi at,
                      Arena& memory) override {
    hcal::Conditions own;
    own.map = conditions.get<ElectronicsMap>(at);
    own.shape = conditions.get<SipmShape>(at);
    for (const ConstantSpec& spec : constant_specs()) {
      own[spec.constant] = io::load_constants<Constants>(conditions.find(spec.table_name, at), spec.constant);
    }
    const HostCalibration host(own, job.hcal);
    calibration_ = upload(exec, host, memory);
    real_routes_ = calibration_.routes;
    if (conditions.find(ElectronicsMap::table_name, at).builtin) {
      real_routes_.boards = make_resident(exec, memory, std::vector<std::uint16_t>(host.boards.size()));
    }
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    const Routes& routes = context.is_simulated ? calibration_.routes : real_routes_;
    const Kept kept{context.job.keeps(Digis::name), context.job.keeps(Samples::name)};
    const Unpacked unpacked = context.timed("hcal_unpack", [&] {
      return unpack(exec, block, frame_boards(exec, block, context.job.check_crc, workspace), routes, kept, workspace);
    });
    context.timed("hcal_hits", [&] { build_hits(exec, unpacked, calibration_, workspace); });
  }

 private:
  Calibration calibration_{};
  Routes real_routes_;  ///< For events that are not simulated: none, if the map is built in.
};

}  // namespace

DetectorEntry hcal_entry() {
  using Kind = BuiltinTable::Kind;
  std::vector tables{
      BuiltinTable::of(Kind::optional_map, "--hcal-emap", ElectronicsMap::from_rules),
      BuiltinTable::of<SipmShape>(Kind::calibration, "--hcal-sipm-shape 207", [] { return SipmShape{}; })};
  for (const ConstantSpec& spec : constant_specs()) {
    // The data's flavours say which chip they come from.
    const Kind kind = spec.constant == Constant::qie_types ? Kind::cms_default : Kind::calibration;
    tables.push_back({std::string(spec.table_name), kind, std::string(spec.flag),
                      [&spec] { return Constants(spec.constant).to_table(); }});
  }
  const Step step{.name = "hcal",
                  .detector = daq::Detector::hcal,
                  .collections = {Digis::name, Samples::name, Umnio::name, Hits::name, errors_name},
                  .tables = members_of<std::string>(tables, &BuiltinTable::name)};
  return {step.detector, {step}, tables, [] { return std::make_unique<HcalChain>(); }};
}

}  // namespace fedreco::campaign
