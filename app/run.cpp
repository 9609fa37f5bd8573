#include "driver/run.hpp"

#include <fmt/format.h>

#include "job_options.hpp"
#include "metrics.hpp"

namespace fedreco::app {
namespace {

using State = RunSummary::State;

void say(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

class Run : public Command {
 public:
  Run()
      : Command(
            "run",
            "Reconstruct raw or FRD files, alone or under mpirun or srun. Repeat the command to resume a stopped job",
            {"run raw.h5 -o reco.h5", "run raw.h5 -c conditions.h5 --steps ecal,hcal --keep all -o reco.h5",
             "run @files.txt -c conditions.h5 --lumi-mask golden.json -o reco/",
             "run run.raw -c conditions.h5 --keep objects --select 'count(pixel/vertices) >= 2' -o skim.h5"}) {}

  void declare(Arguments& arguments) override {
    arguments.output(options_.output,
                     "The output file to write. A name that ends with / is a folder, which gets one output per input");
    job_options_.declare(arguments);
    arguments.compression(options_.deflate_level);
    arguments.many_inputs(options_.shard, options_.skip_bad_files);
    arguments.file("--lumi-mask", lumi_mask_, "Process only the lumi sections that this golden JSON file lists");
    arguments.pick(picked_);
    arguments.integer("--max-events", {0, 1'000'000'000'000'000}, max_events_,
                      "Process only the first N events that pass the lumi mask and --pick");
    arguments.real("--max-error-rate", {0, 1}, options_.max_error_rate,
                   "Fail if more than this fraction of the events, from 0 to 1, has error records");
    arguments.real("--checkpoint-seconds", {0, 1e9}, options_.checkpoint_seconds,
                   "Seconds between checkpoints, from which a killed job can resume");
    arguments.real("--time-limit", {0, 1e9}, options_.time_limit,
                   "After this many seconds, write a checkpoint and stop with exit code 75");
    arguments.file("--metrics", metrics_,
                   "Write the times, event counts and memory use of each rank to this JSON file");
  }

  [[nodiscard]] bool uses_all_ranks() const override { return true; }

  int execute(const World& world) override {
    Job job;
    std::optional<io::Destination> metrics;
    std::unique_ptr<Backend> backend;
    world.on_all_ranks([&] {
      options_.inputs = job_options_.inputs(world, options_.output.path);
      options_.side_files = job_options_.side_files();
      std::ranges::copy(options_.inputs.lists, std::back_inserter(options_.side_files));
      if (lumi_mask_) options_.side_files.push_back(*lumi_mask_);
      std::ranges::copy(io::EventPick::files_among(picked_), std::back_inserter(options_.side_files));
      job = job_options_.job(world, options_.inputs);
      if (lumi_mask_) job.filter.lumi_mask = io::LumiMask::read(*lumi_mask_);
      job.filter.pick = io::EventPick::of_arguments(picked_);
      job.max_events = max_events_;
      if (metrics_ && world.is_root()) metrics = metrics_destination(*metrics_, options_);
      backend = job_options_.start_backend(world, job);
    });
    const std::vector<std::string> not_found = fit_to_inputs(world, job, options_.shard);
    if (world.is_root()) print_backend(job.tuning);
    options_.say = say;
    const RunSummary summary = run(world, job, options_, warn);
    world.on_root([&] {
      print(summary, job.config);
      if (metrics && (summary.state != State::finished_before || !std::filesystem::exists(metrics->path))) {
        write_metrics(*metrics, summary, job);
      }
    });
    if (summary.state == State::stopped) return exit_code::resumable;
    return MissingResults(world)
        .skipped(summary.skipped)
        .not_imported(summary.not_imported)
        .not_found(not_found)
        .given_up(summary.events_given_up, job.config.to_toml())
        .exit_code();
  }

 private:
  void print(const RunSummary& summary, const JobConfig& config) const {
    const std::string output = options_.output.path.string();
    if (summary.state == State::finished_before) {
      say(fmt::format("{} is already finished, with {} events: nothing to do", output, summary.events));
      return;
    }
    const WorkCounters total = summary.total();
    if (summary.state == State::finished) fmt::print("Wrote {}\n", output);
    fmt::print("Rows made by this command\n");
    for (std::size_t i = 0; i < total.rows.names.size(); ++i) {
      const std::string& name = total.rows.names[i];
      fmt::print("  {:<16}{:>12} rows{}\n", name, total.rows.values[i],
                 !config.keeps(name)             ? ", not kept"
                 : config.may_drop_rows_of(name) ? ", before the skim"
                                                 : "");
    }
    if (!config.selections.empty()) fmt::print("Selected {} of {} events\n", total.events_selected, total.events);
    fmt::print("Time by step, summed over the ranks and their threads\n");
    print_step_times(total.timers, total.events);
    const std::size_t ranks = summary.ranks.size();
    say(fmt::format("{} events in {} blocks on {} {} in {:.2f} s: {:.0f} events/s", total.events, total.blocks, ranks,
                    ranks == 1 ? "rank" : "ranks", summary.seconds,
                    static_cast<double>(total.events) / summary.seconds));
    if (summary.state == State::stopped) {
      say(fmt::format("Stopped with {} of {} events committed; repeat the same command to resume",
                      summary.events_committed, summary.events));
    }
  }

  JobOptions job_options_;
  RunOptions options_;
  std::optional<std::filesystem::path> lumi_mask_;
  std::vector<std::string> picked_;
  std::optional<std::size_t> max_events_;
  std::optional<std::filesystem::path> metrics_;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace fedreco::app
