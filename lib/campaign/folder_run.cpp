#include "campaign/folder_run.hpp"

#include <fmt/format.h>

#include "campaign/campaign_folder.hpp"
#include "campaign/file_dealer.hpp"
#include "campaign/stop_signal.hpp"

namespace fedreco::campaign {
namespace {

namespace fs = std::filesystem;

struct FileResult {
  std::size_t file = 0;
  OutputResult output;

  static auto fields(auto& self) { return std::tie(self.file, self.output); }
};

class FolderRun {
 public:
  FolderRun(const World& world, Worker& worker, std::vector<InputSurvey> inputs)
      : world_(world), worker_(worker), options_(worker.options), folder_(options_.output.path) {
    const io::Paths all = io::outputs_in(options_.output.path, worker.task.inputs);
    outputs_ = options_.shard.of(all);
    std::size_t taken = 0;
    for (std::size_t i = 0; i < inputs.size() && taken != worker.task.max_events; ++i) {
      taken += inputs[i].record.events_taken;
      jobs_.push_back({{outputs_[i], options_.output.force}, {std::move(inputs[i])}});
    }
    results_.resize(jobs_.size());
    if (!options_.output.force) find_finished({});
    world.on_first([&] { folder_.expect(worker.task.inputs, all, worker.task.lumi_mask); });
    if (options_.output.force) {
      fs::file_time_type since;
      world.on_first([&] { since = folder_.begin_replacing(outputs_); });
      find_finished(world.broadcast(since));
    }
  }

  RunSummary run() {
    RunSummary summary;
    world_.share_out(jobs_.size(), [&](std::size_t i) {
      const std::string& error = jobs_[i].inputs.front().record.error;
      if (!error.empty()) folder_.note_failure(jobs_[i].output.path, error);
    });
    std::vector<std::size_t> files = pending();
    if (files.empty() && std::ranges::any_of(results_, &OutputResult::is_finished)) {
      summary.state = RunSummary::State::finished_before;
    }
    for (bool goes_on = true; goes_on && !files.empty(); files = pending()) goes_on = run_round(files);
    if (!files.empty()) summary.state = RunSummary::State::stopped;
    world_.on_first([&] {
      if (files.empty() && options_.output.force) folder_.end_replacing(outputs_);
    });
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const OutputResult& result = results_[i];
      const std::size_t events = result.skipped.empty() ? jobs_[i].inputs.front().record.events_taken : 0;
      summary.events += events;
      summary.events_committed += result.is_finished ? events : result.events_committed;
      summary.skipped.insert(summary.skipped.end(), result.skipped.begin(), result.skipped.end());
    }
    return summary;
  }

 private:
  /// With --force, only what was made since that time can count as finished.
  void find_finished(std::optional<fs::file_time_type> since) {
    const World alone(world_, world_.size());
    std::vector<std::size_t> finished;
    world_.share_out(jobs_.size(), [&](std::size_t i) {
      const OutputJob& job = jobs_[i];
      const InputRecord& input = job.inputs.front().record;
      if (!fs::exists(fs::symlink_status(job.output.path))) return;
      if (std::error_code ignored; fs::equivalent(input.path, job.output.path, ignored)) {
        throw InputError(job.output.path, "it is an input, so it cannot be the output");
      }
      if (!input.error.empty() || (since && fs::last_write_time(job.output.path) <= *since)) return;
      try {
        if (finished_before(alone, worker_, job)) finished.push_back(i);
      } catch (const InputError&) {
        if (!since) throw;
      }
    });
    for (const std::size_t i : world_.concatenate(finished)) results_[i].is_finished = true;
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

  [[nodiscard]] OutputResult make_one(const World& team, const OutputJob& job, const Supervision& supervision) const {
    const fs::path& output = job.output.path;
    team.on_first([&] { folder_.forget_failure(output); });
    OutputResult result;
    try {
      result = make_output(team, worker_, job, supervision);
    } catch (const std::exception& error) {
      if (team.is_first()) note_failure_if_possible(output, error.what());
      throw;
    }
    team.on_first([&] {
      if (!result.skipped.empty()) folder_.note_failure(output, result.skipped.front());
      if (result.is_finished) options_.say(fmt::format("Wrote {}: {} events", output.string(), result.events));
    });
    return result;
  }

  void note_failure_if_possible(const fs::path& output, const std::string& cause) const {
    try {
      folder_.note_failure(output, cause);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is the one to report
    }
  }

  const World& world_;
  Worker& worker_;
  const RunOptions& options_;
  CampaignFolder folder_;
  io::Paths outputs_;
  std::vector<OutputJob> jobs_;
  std::vector<OutputResult> results_;
};

}  // namespace

RunSummary run_into_folder(const World& world, Worker& worker, std::vector<InputSurvey> inputs) {
  return FolderRun(world, worker, std::move(inputs)).run();
}

Interruption own_interruption(const RunOptions& options) {
  if (has_stop_signal) return Interruption::signal;
  const bool is_late = options.time_limit && options.since_start.seconds() >= *options.time_limit;
  return is_late ? Interruption::time_limit : Interruption::none;
}

}  // namespace fedreco::campaign
