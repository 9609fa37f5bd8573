#include "task_options.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <numeric>

#include "campaign/build_info.hpp"
#include "core/text.hpp"

namespace fedreco::app {
namespace {

void replace_if_given(std::vector<std::string>& names, const std::vector<std::string>& lists) {
  if (!lists.empty()) names.clear();
  for (const std::string& list : lists) {
    for (const std::string_view name : split(list, ",")) names.emplace_back(name);
  }
}

}  // namespace

void TaskOptions::declare(Arguments& arguments) {
  arguments.required_files("inputs", task_.inputs, "Raw files");
  arguments.file("-c,--conditions", task_.conditions, "The conditions file (default: the built-in detector's)");
  arguments.texts("--steps", "LIST", steps_, "The steps to run: pixel, daq or all (default all)");
  arguments.texts("--keep", "LIST", keep_, "The collections to write, or all (default: all but digis)");
  arguments.file("--config", job_file_, "A TOML job file; flags override it");
  arguments.flag("--no-crc", no_crc_, "Do not check the FEDs' CRCs");
  arguments.flag("--allow-builtin", task_.allow_builtin,
                 "Use built-in conditions on events that simulate did not make");
  arguments.integer("--block-events", {1, 1'000'000}, task_.block_events,
                    "Events in a block (default 16; on a GPU 512)");
  arguments.integer("--threads", {1, 4096}, threads_,
                    "Threads in a rank (default OMP_NUM_THREADS, else its share of the node)");
  arguments.choice("--schedule", {"lanes", "teams"}, schedule_, "How work is laid out (default lanes; on a GPU teams)");
  arguments.integer("--team-size", {1, 1024}, task_.tuning.team_size, "Threads in a team of the teams schedule");
  arguments.integer("--scratch-bytes", {0, 1U << 30U}, task_.tuning.scratch_bytes,
                    "The most scratch memory a team may use");
  arguments.flag("--poison-buffers", task_.tuning.poison_buffers,
                 "Fill buffers with rubbish before each block, to find bugs");
}

campaign::Task TaskOptions::task() const {
  campaign::Task task = task_;
  if (job_file_) task.job = campaign::Job::from_file(*job_file_);
  replace_if_given(task.job.steps, steps_);
  replace_if_given(task.job.keep, keep_);
  if (no_crc_) task.job.check_crc = false;
  if (job_file_ && steps_.empty() && keep_.empty()) {
    naming(*job_file_, [&] { task.job.resolve(); });
  } else {
    task.job.resolve();
  }
  if (schedule_) task.tuning.schedule = schedule_ == "lanes" ? Schedule::lanes : Schedule::teams;
  return task;
}

int TaskOptions::threads(const campaign::World& world) const {
  if (threads_) return *threads_;
  const char* from_environment = std::getenv("OMP_NUM_THREADS");
  const int usual = from_environment != nullptr ? parse_number<int>(split(from_environment, ",").front()).value_or(1)
                                                : world.cpu_share();
  // A team on a CPU is that many threads, whether or not there are cores for them.
  return std::max(usual, Backend::is_gpu() ? 1 : task_.tuning.team_size.value_or(1));
}

std::string schedule_name(const Tuning& tuning) {
  return tuning.schedule.value_or(Backend::default_schedule()) == Schedule::lanes ? "lanes" : "teams";
}

void print_backend(const Tuning& tuning) {
  fmt::print("Back end: {}\nDevice:   {}\nSchedule: {}\n", campaign::build_info(), Backend::device(),
             schedule_name(tuning));
  std::fflush(stdout);
}

void print_step_times(const campaign::Timers& timers, std::size_t events) {
  const double total = std::reduce(timers.values.begin(), timers.values.end());
  fmt::print("  {:<16}{:>12}{:>12}{:>8}\n", "step", "seconds", "ms/event", "share");
  for (std::size_t i = 0; i < timers.names.size(); ++i) {
    const double seconds = timers.values[i];
    fmt::print("  {:<16}{:>12.3f}{:>12.4f}{:>7.0f}%\n", timers.names[i], seconds,
               events == 0 ? 0 : 1e3 * seconds / static_cast<double>(events), 100 * seconds / total);
  }
}

}  // namespace fedreco::app
