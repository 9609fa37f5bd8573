#include "detectors/chain.hpp"
#include "detectors/ecal/constant_tables.hpp"
#include "detectors/ecal/description.hpp"
#include "detectors/ecal/era_choices.hpp"
#include "ecal/reconstruct.hpp"

namespace fedreco {
namespace {

using namespace ecal;

using enum Constant;

std::vector<std::string> tables_named(std::initializer_list<Constant> constants, std::vector<std::string> names = {}) {
  for (const Constant constant : constants) names.emplace_back(spec_of(constant).table_name);
  return names;
}

/// The constants for one part of the calibration. Only those that have changed are read from the file.
class CachedConstants {
 public:
  CachedConstants(const Tables& tables, TableCache& cache) : tables_(tables), cache_(cache) {}

  const Constants& operator()(Constant constant) {
    // The pulse shapes are large and seldom change, so a copy on the host would be wasted.
    if (constant == templates || constant == covariances) return own_.emplace_back(load(constant, tables_));
    if (constant != laser || is_given(laser, tables_) || !is_given(linear, tables_)) return stored(constant);
    // Linear corrections alone also switch the laser correction on, with a stand-in response of 1.
    Constants& switched_on = own_.emplace_back(stored(laser));
    switched_on.times = stored(linear).times;
    return switched_on;
  }

 private:
  const Constants& stored(Constant constant) {
    const auto parse = [&](const Table& table) { return Constants::from_table(constant, table); };
    return *held_.emplace_back(cache_.parsed(tables_[spec_of(constant).table_name], parse));
  }

  const Tables& tables_;
  TableCache& cache_;
  std::vector<std::shared_ptr<const Constants>> held_;
  std::list<Constants> own_;
};

class EcalChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables,
                      TableCache& cache) override {
    using Source = HostCalibration::Source;
    TableCache::Parts parts;
    const auto part = [&](const char* name, const std::vector<std::string>& names,
                          const std::function<void(HostCalibration&, const Source&)>& fill) {
      const auto made = cache.get(name, tables, names, [&](const Tables& own, Arena& memory) {
        HostCalibration host;
        fill(host, CachedConstants(own, cache));
        return upload(exec, host, memory);
      });
      parts.push_back(made);
      return *made;
    };
    const auto& settings = config.get<Config>();
    const Calibration halves =
        part("ecal parts", tables_named({correlations, time_bias, adc_to_gev, sample_mask}),
             [&](HostCalibration& host, const Source& source) { host.set_parts(source, settings); });
    const Calibration shapes =
        part("ecal shapes", tables_named({templates, covariances}), &HostCalibration::set_shapes);
    const Calibration lasers =
        part("ecal lasers", tables_named({laser, linear, laser_reference, laser_alpha}), &HostCalibration::set_lasers);
    const Calibration crystals =
        part("ecal crystals",
             tables_named({pedestals, gain_ratios, intercalib, time_calib, time_offset, status, templates, covariances},
                          names_of<EndcapMap>()),
             [&](HostCalibration& host, const Source& source) {
               const auto map = cache.parsed(tables[EndcapMap::table_name], EndcapMap::from_table);
               host.set_crystals(source, *map, shapes.shapes.size(), settings);
             });
    const auto spacing = cache.get("bunch spacing", tables, tables_named({Constant::bunch_spacing}),
                                   [](const Tables& own, Arena& /*memory*/) { return ecal::bunch_spacing(own); });
    calibration_ = {{crystals.routes, crystals.crystals, lasers.lasers, lasers.laser_times, shapes.shapes, halves.parts,
                     settings.fit, *spacing == 25}};
    spike_cuts_ = spike_cuts(config, tables);
    parts_ = std::move(parts);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) override {
    const ExecSpace& exec = context.exec;
    Workspace& workspace = context.workspace;
    Calibration calibration = calibration_;
    // The fit's settings decide which columns exist, so even a block without conditions needs them.
    calibration.fit = context.config.get<Config>().fit;
    const Unpacked unpacked = context.timed(
        "ecal_unpack", [&] { return unpack(exec, block, calibration, context.config.uses(Digis::name), workspace); });
    const auto amplitudes =
        context.timed("ecal_multifit", [&] { return fit_amplitudes(exec, unpacked.digis, calibration, workspace); });
    const auto times =
        context.timed("ecal_time", [&] { return find_times(exec, unpacked.digis, calibration, workspace); });
    context.timed("ecal_hits",
                  [&] { build_hits(exec, unpacked, amplitudes, times, context.times, calibration, workspace); });
    context.timed("ecal_spikes", [&] { flag_spikes(exec, unpacked.hits, spike_cuts_, workspace); });
  }

 private:
  Calibration calibration_{};
  SpikeCuts spike_cuts_ = SpikeCuts::off;
  TableCache::Parts parts_;
};

}  // namespace

std::unique_ptr<Chain> ecal::make_chain() { return std::make_unique<EcalChain>(); }

}  // namespace fedreco
