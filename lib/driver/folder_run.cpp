#include "driver/folder_run.hpp"

#include <fmt/format.h>

#include "core/lists.hpp"
#include "driver/earlier_work.hpp"
#include "driver/file_dealer.hpp"
#include "driver/stop_signal.hpp"
#include "io/store/summary.hpp"
#include "ledger/output_account.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

struct FileResult {
  std::size_t file = 0;
  OutputResult output;

  static auto fields(auto& self) { return std::tie(self.file, self.output); }
};

JobList list_of(const Worker& worker, const io::Paths& outputs, io::Lineage lineage) {
  const Job& job = worker.job;
  JobList list = JobList::of(Stage::run, job.inputs, outputs, worker.options.output.path);
  list.recipe = {current_results_version, job.config.to_toml(), {}, job.lumi_mask ? job.lumi_mask->to_json() : ""};
  std::vector<std::string> tables{std::string(GivenEra::table_name)};
  for (const Step& step : job.config.active_steps()) add_new(tables, step.tables);
  for (const io::ConditionsEntry& entry : worker.conditions.entries) {
    if (contains(tables, entry.name)) list.recipe.tables.push_back(TableRecord::of(io::describe(entry)));
  }
  list.has_max_events = job.max_events.has_value();
  list.lineage = std::move(lineage);
  return list;
}

/// A folder holds one kind of results. Without --force, no job may outdate the work of another shard or an earlier job.
void expect_same_results(const CampaignFolder& before, const CampaignFolder& after) {
  if (before.jobs().empty()) return;
  const JobList& earlier = *before.jobs().back();
  const JobList& now = *after.jobs().back();
  if (earlier.recipe == now.recipe && earlier.has_max_events == now.has_max_events) return;
  for (const auto& [name, listings] : before.members()) {
    const OutputAccount was = account_for_output(before.path() / name, Member{&before, name});
    if (!was.recipe || was.recipe->results_version < current_results_version) continue;
    const OutputAccount is = account_for_output(was.path, Member{&after, name});
    if (is.recipe) continue;
    throw InputError(before.path(),
                     fmt::format("this folder holds the results of another job, such as {}. With this job {}. "
                                 "Give another folder, or --force to make them all again",
                                 was.path.string(), is.inputs.front().note));
  }
}

class FolderRun {
 public:
  FolderRun(const World& world, Worker& worker, std::vector<InputSurvey> inputs, io::Lineage lineage)
      : world_(world), worker_(worker), options_(worker.options), failures_(options_.output.path) {
    const fs::path& folder = options_.output.path;
    const io::Paths all = io::outputs_in(folder, options_.inputs);
    outputs_ = options_.shard.of(all);
    std::size_t taken = 0;
    for (std::size_t i = 0; i < inputs.size() && taken != worker.job.max_events; ++i) {
      taken += inputs[i].record.events_taken;
      jobs_.push_back({{outputs_[i], options_.output.force}, {std::move(inputs[i])}});
    }
    results_.resize(jobs_.size());
    if (!options_.output.force) find_finished({});
    fs::file_time_type since;
    world.on_first([&] {
      const CampaignFolder before(folder);
      const CampaignFolder after = before.with(list_of(worker, all, std::move(lineage)));
      if (!options_.output.force) expect_same_results(before, after);
      after.save_latest_job();
      if (options_.output.force) since = Replacement(folder, outputs_).begin();
    });
    if (options_.output.force) find_finished(world.broadcast(since));
  }

  RunSummary run() {
    RunSummary summary;
    world_.share_out(jobs_.size(), [&](std::size_t i) {
      const std::string& error = jobs_[i].inputs.front().record.error;
      if (!error.empty()) failures_.note(jobs_[i].output.path, {error});
    });
    std::vector<std::size_t> files = pending();
    if (files.empty() && std::ranges::any_of(results_, &OutputResult::is_finished)) {
      summary.state = RunSummary::State::finished_before;
    }
    for (bool goes_on = true; goes_on && !files.empty(); files = pending()) goes_on = run_round(files);
    if (!files.empty()) summary.state = RunSummary::State::stopped;
    world_.on_first([&] {
      if (files.empty() && options_.output.force) Replacement(options_.output.path, outputs_).end();
    });
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const OutputResult& result = results_[i];
      const std::size_t events = result.skipped.empty() ? jobs_[i].inputs.front().record.events_taken : 0;
      summary.events += events;
      summary.events_committed += result.is_finished ? events : result.events_committed;
      summary.events_given_up += result.events_given_up;
      summary.skipped.insert(summary.skipped.end(), result.skipped.begin(), result.skipped.end());
    }
    return summary;
  }

 private:
  /// With --force, only what was made since that time can count as finished.
  void find_finished(std::optional<fs::file_time_type> since) {
    const World alone(world_, world_.size());
    std::vector<FileResult> finished;
    std::vector<std::size_t> outdated;
    world_.share_out(jobs_.size(), [&](std::size_t i) {
      const OutputSpec& spec = jobs_[i];
      if (!spec.inputs.front().record.error.empty() || !fs::exists(spec.output.path)) return;
      if (since && fs::last_write_time(spec.output.path) <= *since) return;
      try {
        const std::optional<EarlierOutput> earlier = find_earlier_output(alone, worker_, spec);
        if (earlier && earlier->is_outdated) outdated.push_back(i);
        if (earlier && !earlier->is_outdated) finished.push_back({i, OutputResult::of_finished(earlier->record)});
      } catch (const InputError&) {
        if (!since) throw;
      }
    });
    for (FileResult& result : world_.concatenate(finished)) results_[result.file] = std::move(result.output);
    outdated = world_.concatenate(outdated);
    for (const std::size_t i : outdated) jobs_[i].output.force = true;
    if (!outdated.empty() && world_.is_first()) {
      worker_.warn(
          fmt::format("{}: an earlier release made {} of its outputs, with other results, so they are done again",
                      options_.output.path.string(), outdated.size()));
    }
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const std::string& error = jobs_[i].inputs.front().record.error;
      if (!error.empty()) results_[i].skipped = {error};
    }
  }

  /// The largest first, so that the last are quick.
  [[nodiscard]] std::vector<std::size_t> pending() const {
    std::vector<std::size_t> files;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (!results_[i].is_finished && results_[i].skipped.empty()) files.push_back(i);
    }
    std::ranges::stable_sort(files, std::greater(), [&](std::size_t i) {
      return jobs_[i].inputs.front().record.events_taken - results_[i].events_committed;
    });
    return files;
  }

  /// Returns false if the job is to stop.
  bool run_round(const std::vector<std::size_t>& files) {
    const int teams = static_cast<int>(std::min<std::size_t>(world_.size(), files.size()));
    const World team(world_, teams);
    std::vector<FileResult> own;
    bool is_halted = false;
    world_.together([&] {
      std::unique_ptr<FileDealer> dealer;
      if (team.is_first()) dealer = std::make_unique<FileDealer>(world_, teams, files.size());
      const Supervision supervision{[&] { return interruption(*dealer); }, true};
      std::exception_ptr error;
      while (const auto dealt = next_file(team, dealer.get())) {
        const std::size_t file = files[*dealt];
        try {
          const OutputResult result = make_one(team, jobs_[file], supervision);
          if (dealer) own.push_back({file, result});
        } catch (const std::exception&) {
          if (!error) error = std::current_exception();
        }
        if (dealer && (error || own_interruption(options_) != Interruption::none)) dealer->halt();
      }
      is_halted = has_stop_signal || (dealer && dealer->is_halted());
      if (error) std::rethrow_exception(error);
    });
    for (FileResult& result : world_.concatenate(own)) results_[result.file] = std::move(result.output);
    return std::ranges::count(world_.gather(static_cast<int>(is_halted)), 1) == 0;
  }

  std::optional<std::size_t> next_file(const World& team, FileDealer* dealer) const {
    const Stopwatch watch;
    const auto file = team.broadcast(dealer != nullptr ? dealer->next() : std::nullopt);
    for (Stream& stream : worker_.streams) stream.timers().add("wait", watch.seconds());
    return file;
  }

  Interruption interruption(FileDealer& dealer) const {
    dealer.poll();
    if (has_stop_signal) dealer.halt();
    const Interruption own = own_interruption(options_);
    if (own != Interruption::none) return own;
    return dealer.is_halted()         ? Interruption::signal
           : dealer.others_are_idle() ? Interruption::idle_ranks
                                      : Interruption::none;
  }

  [[nodiscard]] OutputResult make_one(const World& team, const OutputSpec& spec, const Supervision& supervision) const {
    const fs::path& output = spec.output.path;
    team.on_first([&] {
      io::make_folder(output.parent_path());
      failures_.forget(output);
    });
    OutputResult result;
    try {
      result = make_output(team, worker_, spec, supervision);
    } catch (const std::exception& error) {
      if (team.is_first()) note_failure_if_possible(output, error.what());
      throw;
    }
    team.on_first([&] {
      if (!result.skipped.empty()) failures_.note(output, {result.skipped.front()});
      if (result.is_finished) options_.say(fmt::format("Wrote {}: {} events", output.string(), result.events));
    });
    return result;
  }

  void note_failure_if_possible(const fs::path& output, const std::string& cause) const {
    try {
      failures_.note(output, {cause});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is the one to report
    }
  }

  const World& world_;
  Worker& worker_;
  const RunOptions& options_;
  FailureNotes failures_;
  io::Paths outputs_;
  std::vector<OutputSpec> jobs_;
  std::vector<OutputResult> results_;
};

}  // namespace

RunSummary run_into_folder(const World& world, Worker& worker, std::vector<InputSurvey> inputs, io::Lineage lineage) {
  return FolderRun(world, worker, std::move(inputs), std::move(lineage)).run();
}

Interruption own_interruption(const RunOptions& options) {
  if (has_stop_signal) return Interruption::signal;
  const bool is_late = options.time_limit && options.since_start.seconds() >= *options.time_limit;
  return is_late ? Interruption::time_limit : Interruption::none;
}

}  // namespace fedreco
