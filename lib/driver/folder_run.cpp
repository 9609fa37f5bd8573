#include "driver/folder_run.hpp"

#include <fmt/format.h>

#include "driver/earlier_work.hpp"
#include "driver/file_scheduler.hpp"
#include "driver/folder_job.hpp"
#include "driver/make_output.hpp"
#include "driver/run_manifest.hpp"
#include "driver/stop_signal.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

struct FileResult {
  std::size_t file = 0;
  OutputResult output;

  static auto fields(auto& self) { return std::tie(self.file, self.output); }
};

class FolderRun {
 public:
  FolderRun(const World& world, RankContext& context, std::vector<InputSurvey> inputs, io::Lineage lineage)
      : world_(world),
        context_(context),
        options_(context.options),
        failures_(options_.output.path),
        all_outputs_(io::outputs_in(options_.output.path, options_.inputs)),
        outputs_(options_.shard.of(all_outputs_)),
        folder_job_(world, options_.output, outputs_) {
    std::size_t taken = 0;
    for (std::size_t i = 0; i < inputs.size() && taken != context.job.max_events; ++i) {
      taken += inputs[i].record.events_taken;
      planned_.push_back({{outputs_[i], options_.output.force}, {std::move(inputs[i])}});
    }
    results_.resize(planned_.size());
    folder_job_.start([&] { find_finished(); }, [&] { save_run_manifest(context, all_outputs_, std::move(lineage)); });
  }

  RunSummary run() {
    RunSummary summary;
    world_.distribute(planned_.size(), [&](std::size_t i) {
      const std::string& error = planned_[i].inputs.front().record.error;
      if (!error.empty()) failures_.note(planned_[i].output.path, {error});
    });
    std::vector<std::size_t> files = pending();
    if (files.empty() && std::ranges::any_of(results_, &OutputResult::is_finished)) {
      summary.state = RunSummary::State::finished_before;
    }
    for (bool goes_on = true; goes_on && !files.empty(); files = pending()) goes_on = run_round(files);
    if (files.empty()) {
      folder_job_.finish();
    } else {
      summary.state = RunSummary::State::stopped;
    }
    for (std::size_t i = 0; i < planned_.size(); ++i) {
      const OutputResult& result = results_[i];
      const std::size_t events = result.skipped.empty() ? planned_[i].inputs.front().record.events_taken : 0;
      summary.events += events;
      summary.events_committed += result.is_finished ? events : result.events_committed;
      summary.events_given_up += result.events_given_up;
      summary.skipped.insert(summary.skipped.end(), result.skipped.begin(), result.skipped.end());
    }
    return summary;
  }

 private:
  void find_finished() {
    const World alone(world_, world_.size());
    std::vector<FileResult> finished;
    std::vector<std::size_t> outdated;
    world_.distribute(planned_.size(), [&](std::size_t i) {
      const PlannedOutput& planned = planned_[i];
      if (!planned.inputs.front().record.error.empty() || !folder_job_.may_reuse(planned.output.path)) return;
      try {
        const std::optional<EarlierOutput> earlier = find_earlier_output(alone, context_, planned);
        if (earlier && earlier->is_outdated) outdated.push_back(i);
        if (earlier && !earlier->is_outdated) finished.push_back({i, OutputResult::of_finished(earlier->record)});
      } catch (const InputError&) {
        if (!options_.output.force) throw;
      }
    });
    for (FileResult& result : world_.concatenate(finished)) results_[result.file] = std::move(result.output);
    outdated = world_.concatenate(outdated);
    for (const std::size_t i : outdated) planned_[i].output.force = true;
    if (!outdated.empty() && world_.is_root()) {
      context_.warn(fmt::format(
          "{}: {} outputs are done again, because an earlier release that gives different results made them",
          options_.output.path.string(), outdated.size()));
    }
    for (std::size_t i = 0; i < planned_.size(); ++i) {
      const std::string& error = planned_[i].inputs.front().record.error;
      if (!error.empty()) results_[i].skipped = {error};
    }
  }

  /// The files that are still to do. The largest come first, so that the last ones are quick.
  [[nodiscard]] std::vector<std::size_t> pending() const {
    std::vector<std::size_t> files;
    for (std::size_t i = 0; i < planned_.size(); ++i) {
      if (!results_[i].is_finished && results_[i].skipped.empty()) files.push_back(i);
    }
    std::ranges::stable_sort(files, std::greater(), [&](std::size_t i) {
      return planned_[i].inputs.front().record.events_taken - results_[i].events_committed;
    });
    return files;
  }

  /// Forms teams, and lets them work on the files until they must regroup. Returns false if the job must stop.
  bool run_round(const std::vector<std::size_t>& files) {
    const int teams = static_cast<int>(std::min<std::size_t>(world_.size(), files.size()));
    const World team(world_, teams);
    std::vector<FileResult> own;
    bool is_halted = false;
    world_.on_all_ranks([&] {
      std::unique_ptr<FileScheduler> scheduler;
      if (team.is_root()) scheduler = std::make_unique<FileScheduler>(world_, teams, files.size());
      const OutputOptions output_options{[&] { return interruption(*scheduler); }, true};
      std::exception_ptr error;
      while (const auto assigned = next_file(team, scheduler.get())) {
        const std::size_t file = files[*assigned];
        try {
          const OutputResult result = make_one(team, planned_[file], output_options);
          if (scheduler) own.push_back({file, result});
        } catch (const std::exception&) {
          if (!error) error = std::current_exception();
        }
        if (scheduler && (error || own_interruption(options_) != Interruption::none)) scheduler->halt();
      }
      is_halted = has_stop_signal || (scheduler && scheduler->is_halted());
      if (error) std::rethrow_exception(error);
    });
    for (FileResult& result : world_.concatenate(own)) results_[result.file] = std::move(result.output);
    return std::ranges::count(world_.all_gather(static_cast<int>(is_halted)), 1) == 0;
  }

  std::optional<std::size_t> next_file(const World& team, FileScheduler* scheduler) const {
    const Stopwatch watch;
    const auto file = team.broadcast(scheduler != nullptr ? scheduler->next() : std::nullopt);
    for (Stream& stream : context_.streams) stream.timers().add("wait", watch.seconds());
    return file;
  }

  Interruption interruption(FileScheduler& scheduler) const {
    scheduler.poll();
    if (has_stop_signal) scheduler.halt();
    const Interruption own = own_interruption(options_);
    if (own != Interruption::none) return own;
    return scheduler.is_halted()         ? Interruption::signal
           : scheduler.others_are_idle() ? Interruption::idle_ranks
                                         : Interruption::none;
  }

  [[nodiscard]] OutputResult make_one(const World& team, const PlannedOutput& planned,
                                      const OutputOptions& output_options) const {
    const fs::path& output = planned.output.path;
    team.on_root([&] {
      io::make_folder(output.parent_path());
      failures_.forget(output);
    });
    OutputResult result;
    try {
      result = make_output(team, context_, planned, output_options);
    } catch (const std::exception& error) {
      if (team.is_root()) note_failure_if_possible(output, error.what());
      throw;
    }
    team.on_root([&] {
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
  RankContext& context_;
  const RunOptions& options_;
  FailureNotes failures_;
  io::Paths all_outputs_;
  io::Paths outputs_;
  FolderJob folder_job_;
  std::vector<PlannedOutput> planned_;
  std::vector<OutputResult> results_;
};

}  // namespace

RunSummary run_into_folder(const World& world, RankContext& context, std::vector<InputSurvey> inputs,
                           io::Lineage lineage) {
  return FolderRun(world, context, std::move(inputs), std::move(lineage)).run();
}

}  // namespace fedreco
