#include "detectors/chain.hpp"
#include "detectors/era_rules.hpp"
#include "ecal/reconstruct.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco {
namespace {

using namespace ecal;

bool is_given(Constant constant, const Tables& tables) { return !tables[spec_of(constant).table_name].builtin; }

Constants load(Constant constant, const Tables& tables) {
  return io::load_constants<Constants>(tables[spec_of(constant).table_name], constant);
}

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
    // A linear correction alone switches the laser's on, with its stand-in response of 1.
    if (!is_given(Constant::laser, tables) && is_given(Constant::linear, tables))
      own[Constant::laser].times = own[Constant::linear].times;
    calibration_ = upload(exec, HostCalibration(own, config.ecal), memory);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    Calibration calibration = calibration_;
    calibration.fit = context.config.ecal.fit;  // It decides the columns, also of a block that has no conditions.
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

bool is_lacking(Constant constant, const Tables& tables) {
  const bool is_of_laser =
      constant == Constant::laser || constant == Constant::laser_reference || constant == Constant::laser_alpha;
  // Until one of its two sequences is given, the laser correction is off.
  if (is_of_laser && !is_given(Constant::laser, tables) && !is_given(Constant::linear, tables)) return false;
  if (!is_given(constant, tables)) return true;
  // A list of the bad channels is a whole status.
  return constant != Constant::status && !load(constant, tables).builtin_crystals.empty();
}

std::optional<TimeSpan> times_of(Constant constant, const Tables& tables) {
  const auto sequence = is_given(constant, tables) ? load(constant, tables).sequence() : std::nullopt;
  if (!sequence) return std::nullopt;
  return TimeSpan{sequence->first - laser_grace_seconds, sequence->second + laser_grace_seconds};
}

}  // namespace

DetectorEntry ecal_entry() {
  using Kind = BuiltinTable::Kind;
  std::vector tables{BuiltinTable::of(Kind::invented, "--ecal-map", EndcapMap::from_rules)};
  for (const ConstantSpec& spec : constant_specs()) {
    tables.push_back({std::string(spec.table_name),
                      spec.is_cms_default ? Kind::rule : Kind::stand_in,
                      std::string(spec.flag),
                      [&spec] { return Constants(spec.constant).to_table(); },
                      {Digis::name, errors_name},
                      std::bind_front(is_lacking, spec.constant)});
    if (spec.has_times()) tables.back().times = std::bind_front(times_of, spec.constant);
  }
  const Step step{.name = "ecal",
                  .detector = daq::Detector::ecal,
                  .collections = {Digis::name, Hits::name, errors_name},
                  .tables = members_of<std::string>(tables, &BuiltinTable::name)};
  return {step.detector, {step}, tables, [] { return std::make_unique<EcalChain>(); }};
}

}  // namespace fedreco
