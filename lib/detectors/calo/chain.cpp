#include "detectors/chain.hpp"

#include "calo/clusters.hpp"
#include "calo/config.hpp"
#include "calo/towers.hpp"
#include "detectors/calo/description.hpp"
#include "detectors/ecal/constant_tables.hpp"
#include "detectors/hcal/era_choices.hpp"

namespace fedreco {
namespace {

using namespace calo;

HcalThresholds hcal_thresholds(const Tables& tables, TableCache& cache) {
  constexpr hcal::Constant constant = hcal::Constant::thresholds;
  const auto parse = [](const Table& table) { return hcal::Constants::from_table(constant, table); };
  return {thresholds_year_of(tables), *cache.parsed(tables[spec_of(constant).table_name], parse)};
}

class CaloChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables,
                      TableCache& cache) override {
    TableCache::Parts parts;
    // Sets a step's tables on the device, if the job runs that step.
    const auto prepare = [&](const char* step, auto& on_device, const auto& make) {
      if (!config.runs(step)) return;
      std::vector<std::string> names = std::ranges::find(all_steps(), step, &Step::name)->tables;
      if (step != std::string_view("ecal_clusters")) names.emplace_back(hcal::ElectronicsMap::table_name);
      const auto made = cache.get(step, tables, names,
                                  [&](const Tables& own, Arena& memory) { return upload(exec, make(own), memory); });
      on_device = *made;
      parts.push_back(made);
    };
    const auto crystals = [&](const Tables& own) {
      return cache.parsed(own[EcalGeometry::table_name], EcalGeometry::from_table);
    };
    prepare("ecal_clusters", ecal_, [&](const Tables& own) {
      return HostCells::of_ecal(*crystals(own), ecal::load(ecal::Constant::thresholds, own));
    });
    prepare("hcal_clusters", hcal_, [&](const Tables& own) {
      return HostCells::of_hcal(HcalGeometry(hcal::map_for(own)), hcal_thresholds(own, cache));
    });
    prepare("towers", towers_, [&](const Tables& own) {
      return HostTowers(*crystals(own), own.get<TowerMap>(), HcalGeometry(hcal::map_for(own)),
                        hcal_thresholds(own, cache));
    });
    parts_ = std::move(parts);
  }

  void run(BlockContext& context, const daq::CheckedBlock& /*block*/) override {
    Workspace& workspace = context.workspace;
    const auto& settings = context.config.get<Config>();
    const auto hits = [&](const char* name) { return Hits::of(workspace.product(name)); };
    const auto run_step = [&](const char* step, const auto& work) {
      if (!context.config.runs(step)) return;
      context.timed(step, [&] {
        work();
        // A wait costs a CPU nothing, and puts the deferred work into this step's time.
        if (workspace.schedule() == Schedule::lanes) workspace.wait("fedreco::calo::end_of_step", context.exec);
      });
    };
    const auto cluster = [&](const char* rechits, const Cells& cells) {
      find_clusters(context.exec, hits(rechits), cells,
                    {settings.join_depths, context.config.uses(fractions_name(cells.calorimeter))}, workspace);
    };
    run_step("ecal_clusters", [&] { cluster("ecal/rechits", ecal_); });
    run_step("hcal_clusters", [&] { cluster("hcal/rechits", hcal_); });
    run_step("towers", [&] {
      build_towers(context.exec, hits("ecal/rechits"), hits("hcal/rechits"), towers_, settings.least_tower_et,
                   workspace);
    });
  }

 private:
  Cells ecal_{Calorimeter::ecal};
  Cells hcal_{Calorimeter::hcal};
  TowerTables towers_{};
  TableCache::Parts parts_;
};

}  // namespace

std::unique_ptr<Chain> calo::make_chain() { return std::make_unique<CaloChain>(); }

}  // namespace fedreco
