#include "driver/run_manifest.hpp"

#include <fmt/format.h>

#include "core/lists.hpp"
#include "io/store/summary.hpp"
#include "ledger/output_status.hpp"

namespace fedreco {
namespace {

JobManifest manifest_of(const RankContext& context, const io::Paths& outputs, io::Lineage lineage) {
  const Job& job = context.job;
  JobManifest manifest = JobManifest::of(Stage::run, job.inputs, outputs, context.options.output.path);
  manifest.settings = {current_results_version, job.config.to_toml(), {}, job.filter.text()};
  std::vector<std::string> tables{std::string(GivenEra::table_name)};
  for (const Step& step : job.config.active_steps()) add_new(tables, step.tables);
  for (const io::ConditionsEntry& entry : context.conditions.entries()) {
    if (contains(tables, entry.name)) manifest.settings.tables.push_back(TableRecord::of(io::describe(entry)));
  }
  manifest.has_max_events = job.max_events.has_value();
  manifest.lineage = std::move(lineage);
  return manifest;
}

/// A folder holds one kind of results. Without --force, a job must not make the work of another shard or of an earlier
/// job outdated.
void expect_same_results(const CampaignFolder& before, const CampaignFolder& after) {
  if (before.jobs().empty()) return;
  const JobManifest& earlier = *before.jobs().back();
  const JobManifest& now = *after.jobs().back();
  if (earlier.settings == now.settings && earlier.has_max_events == now.has_max_events) return;
  for (const auto& [name, listings] : before.expected_outputs()) {
    const OutputStatus was = status_of_output(before.path() / name, ExpectedOutput{&before, name});
    if (!was.settings || was.settings->results_version < current_results_version) continue;
    const OutputStatus is = status_of_output(was.path, ExpectedOutput{&after, name});
    if (is.settings) continue;
    throw InputError(before.path(),
                     fmt::format("this folder holds the results of another job, such as {}. For the new job, {}. Give "
                                 "another folder, or give --force to make all outputs again",
                                 was.path.string(), is.inputs.front().note));
  }
}

}  // namespace

void save_run_manifest(const RankContext& context, const io::Paths& outputs, io::Lineage lineage) {
  const CampaignFolder before(context.options.output.path);
  const CampaignFolder after = before.with(manifest_of(context, outputs, std::move(lineage)));
  if (!context.options.output.force) expect_same_results(before, after);
  after.save_latest_job();
}

}  // namespace fedreco
