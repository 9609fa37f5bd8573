#include "detectors/chain.hpp"
#include "detectors/era_rules.hpp"
#include "hcal/raw/amc13_format.hpp"
#include "hcal/reconstruct.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco {
namespace {

using namespace hcal;

class HcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables, Arena& memory) override {
    hcal::Conditions own;
    // Digis can do without a map, but not with an invented one.
    const bool has_map = tables.origin == Origin::simulate || !tables[ElectronicsMap::table_name].builtin;
    own.map = has_map ? tables.get<ElectronicsMap>() : ElectronicsMap();
    const HcalChoices choices = HcalChoices::of(config, tables);
    own.shape = {choices.sipm_shape};
    own.hb_minus = choices.hb_minus;
    for (const ConstantSpec& spec : constant_specs()) {
      own[spec.constant] = io::load_constants<Constants>(tables[spec.table_name], spec.constant);
    }
    Config chosen = config.hcal;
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

bool is_lacking(const ConstantSpec& spec, const Tables& tables) {
  const daq::Era era = tables.era();
  if (spec.is_of_sipms() && (era == daq::Era::run1 || era == daq::Era::from_2015)) return false;
  const io::ConditionsEntry& entry = tables[spec.table_name];
  if (entry.builtin) return true;
  // A list of the bad channels is a whole table of quality.
  return spec.constant != Constant::quality && !tables[ElectronicsMap::table_name].builtin &&
         io::load_constants<Constants>(entry, spec.constant).cells_without_row(tables.get<ElectronicsMap>()) > 0;
}

}  // namespace

DetectorEntry hcal_entry() {
  using Kind = BuiltinTable::Kind;
  std::vector tables{BuiltinTable::of(Kind::invented, "--hcal-emap", ElectronicsMap::from_rules),
                     BuiltinTable::of<SipmShape>(Kind::rule, "--hcal-sipm-shape", [] { return SipmShape{}; })};
  for (const ConstantSpec& spec : constant_specs()) {
    // The data's flavours say which chip they come from.
    const Kind kind = spec.constant == Constant::qie_types ? Kind::rule : Kind::stand_in;
    tables.push_back({std::string(spec.table_name), kind, std::string(spec.flag),
                      [&spec] { return Constants(spec.constant).to_table(); }});
    tables.back().is_lacking = std::bind_front(is_lacking, spec);
  }
  for (BuiltinTable& table : tables) table.not_needed_for = {Digis::name, Samples::name, Umnio::name, errors_name};
  const Step step{
      .name = "hcal",
      .detector = daq::Detector::hcal,
      .collections = {Digis::name, Samples::name, Umnio::name, Hits::name, errors_name},
      .tables = members_of<std::string>(tables, &BuiltinTable::name),
      .decodes = [](Bytes fragment) { return fragment.size() <= 16 || !is_vme(load<std::uint64_t>(fragment, 8)); }};
  return {step.detector, {step}, tables, [] { return std::make_unique<HcalChain>(); }};
}

}  // namespace fedreco
