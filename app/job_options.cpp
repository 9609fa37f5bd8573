#include "job_options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "core/runtime/host_memory.hpp"
#include "core/runtime/placement.hpp"
#include "core/text.hpp"
#include "engine/block_results.hpp"
#include "plan/build_info.hpp"
#include "plan/input_contents.hpp"
#include "plan/table_rule.hpp"

namespace fedreco::app {
namespace {

void replace_if_given(std::vector<std::string>& names, const std::vector<std::string>& lists) {
  if (!lists.empty()) names.clear();
  for (const std::string& list : lists) {
    for (const std::string_view name : split(list, ",")) names.emplace_back(name);
  }
}

/// Reads a size as Slurm does: in MiB, unless K, M, G or T follows the number.
std::size_t parse_memory(const std::string& text) {
  const std::string lower = lower_case(text);
  const std::size_t digits = std::min(lower.find_first_not_of("0123456789."), lower.size());
  const std::string_view unit = digits == lower.size() ? "m" : trim(std::string_view(lower).substr(digits));
  const std::size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit.front());
  const bool is_unit =
      power != std::string_view::npos && (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  const double number = parse_number<double>(std::string_view(lower).substr(0, digits)).value_or(0);
  const double bytes = is_unit ? std::ldexp(number, 10 * static_cast<int>(power + 1)) : 0;
  if (bytes < 1 || bytes > 1e18) throw InputError(fmt::format("--memory '{}': give a size such as 512M or 1.5G", text));
  return static_cast<std::size_t>(bytes);
}

/// Each rank looks at its share of all inputs.
template <class Found>
Found find_on_all_ranks(const World& world, const Job& job,
                        Found (*find)(const Job&, std::span<const std::filesystem::path>)) {
  const io::Shard share{static_cast<std::size_t>(world.rank()), static_cast<std::size_t>(world.size())};
  Found own;
  world.on_all_ranks([&] { own = find(job, share.of(job.inputs)); });
  Found all;
  for (const Found& part : world.all_gather(own)) all.add(part);
  return all;
}

}  // namespace

void JobOptions::declare(Arguments& arguments) {
  arguments.required_files("inputs", job_.inputs,
                           "Raw files, FRD files, folders of them, or @LIST, a text file with one name per line");
  arguments.file("-c,--conditions", job_.conditions,
                 "The conditions file (default: the built-in tables, which fit the events of 'fedreco simulate')");
  arguments.texts("--steps", "LIST", steps_,
                  fmt::format("The steps to run, separated by commas: {} or all (default all)",
                              fmt::join(members_of<std::string>(all_steps(), &Step::name), ", ")));
  arguments.texts("--keep", "LIST", keep_,
                  "The collections to write, separated by commas, or objects, or all (default: all except digis, "
                  "samples and fractions). ecal/rechits:detid+energy writes only those columns");
  arguments.texts("--cut", "EXPRESSION", cut_,
                  "Write only the rows for which this holds, as in 'ecal/rechits.energy > 0.5'. It may be repeated");
  arguments.texts(
      "--select", "EXPRESSION", select_,
      "Write the rows only of the events for which this holds, as in 'count(pixel/vertices) >= 2'. There are "
      "also max, min and sum of a column. It may be repeated");
  arguments.texts("--assign", "DETECTOR=IDS", assign_, "For FRD files: assign FED ids to a detector, as for import");
  arguments.flag("--simulated", simulated_, "For FRD files: 'fedreco simulate' made their events, as for import");
  arguments.file("--config", job_file_, "A job file in TOML with the settings of the steps. Flags override it");
  arguments.flag("--no-crc", no_crc_, "Do not check the CRCs of the FED fragments");
  arguments.flag(
      "--allow-builtin", job_.allow_builtin,
      "Use built-in calibrations in place of missing ones, even for events that 'fedreco simulate' did not make");
  arguments.integer("--block-events", {1, 1'000'000}, job_.block_events,
                    "The number of events that are processed together as one block (default 16, or 512 on a GPU)");
  arguments.integer(
      "--threads", {1, 4096}, threads_,
      "Threads per MPI rank (default: OMP_NUM_THREADS on a CPU, or else the rank's share of the node's CPUs)");
  arguments.integer(
      "--streams", {1, 4096}, job_.streams,
      "The number of blocks that a rank works on at the same time (default: one per thread, or 3 on a GPU)");
  arguments.text("--memory", "SIZE", memory_,
                 "The memory limit for the buffers of one rank, such as 2G (default: derived from the rank's share of "
                 "the available memory)");
  arguments.choice("--schedule", {"lanes", "teams"}, schedule_,
                   "Run the kernels on SIMD lanes or on teams of threads. The results are the same (default lanes, or "
                   "teams on a GPU)");
  arguments.integer("--team-size", {1, 1024}, job_.tuning.team_size, "Threads per team, for --schedule teams");
  arguments.integer("--scratch-bytes", {0, 1U << 30U}, job_.tuning.scratch_bytes,
                    "The limit for the scratch memory of one team, in bytes");
  arguments.flag("--poison-buffers", job_.tuning.poison_buffers,
                 "Fill the buffers with invalid values before each block, to find bugs");
}

io::Inputs JobOptions::inputs(const World& world, const std::filesystem::path& output) const {
  return io::expand_inputs(job_.inputs, io::FolderContent::event_files, folders_without_inputs(output),
                           warning_once(world));
}

io::Paths JobOptions::side_files() const {
  io::Paths files;
  for (const auto& file : {job_.conditions, job_file_}) {
    if (file) files.push_back(*file);
  }
  return files;
}

Job JobOptions::job(const World& world, const io::Inputs& inputs) const {
  Job job = job_;
  job.inputs = inputs.files;
  job.host_memory_bytes = buffer_share(host_memory_limit(), world.ranks_on_node());
  if (memory_) job.memory_bytes = parse_memory(*memory_);
  if (job_file_) job.config = JobConfig::from_file(*job_file_);
  replace_if_given(job.config.steps, steps_);
  replace_if_given(job.config.keep, keep_);
  if (no_crc_) job.config.check_crc = false;
  if (!cut_.empty()) job.config.cut = cut_;
  if (!select_.empty()) job.config.select = select_;
  if (!assign_.empty()) job.config.frd_assign = assign_;
  if (simulated_) job.config.frd_simulated = true;
  blaming_job_file([&] { job.config.resolve(); });
  job.threads = threads(world);
  if (schedule_) job.tuning.schedule = schedule_ == "lanes" ? Schedule::lanes : Schedule::teams;
  return job;
}

void JobOptions::blaming_job_file(const std::function<void()>& check) const {
  const bool has_flags = !steps_.empty() || !keep_.empty() || !cut_.empty() || !select_.empty() || !assign_.empty();
  job_file_ && !has_flags ? naming(*job_file_, [&] { check(); }) : check();
}

std::vector<std::string> fit_to_inputs(const World& world, Job& job, io::Shard shard) {
  const auto missing = find_on_all_ranks(world, job, find_missing_tables);
  world.on_all_ranks([&] { std::ranges::for_each(leave_out_steps(job, missing), warning_once(world)); });
  const auto contents = find_on_all_ranks(world, job, scan_contents);
  world.on_all_ranks([&] { expect_work(job, contents, shard); });
  return job.filter.pick ? job.filter.pick->missing_from(contents.picked) : std::vector<std::string>();
}

std::unique_ptr<Backend> JobOptions::start_backend(const World& world, const Job& job) const {
  choose_gpu(world.rank_on_node());
  auto backend = std::make_unique<Backend>(job.threads);
  Backend::check(job.tuning);
  if (job.config.names_columns()) blaming_job_file([&] { check_columns(job.config, job.tuning); });
  return backend;
}

int JobOptions::threads(const World& world) const {
  if (threads_) return *threads_;
  // Beside a GPU the threads only read and write, which has nothing to do with OpenMP.
  if (Backend::is_gpu()) return world.cpu_share();
  const char* from_environment = std::getenv("OMP_NUM_THREADS");
  const int usual = from_environment != nullptr ? parse_number<int>(split(from_environment, ",").front()).value_or(1)
                                                : world.cpu_share();
  // On a CPU a team needs that many threads, even if there are fewer cores.
  return std::max(usual, job_.tuning.team_size.value_or(1));
}

std::string schedule_name(const Tuning& tuning) {
  return tuning.schedule.value_or(Backend::default_schedule()) == Schedule::lanes ? "lanes" : "teams";
}

void print_backend(const Tuning& tuning) {
  fmt::print("Back end: {}\nDevice:   {}\nSchedule: {}\n", build_info(), Backend::device(), schedule_name(tuning));
  std::fflush(stdout);
}

void print_step_times(const Timers& timers, std::size_t events) {
  const double total = std::reduce(timers.values.begin(), timers.values.end());
  fmt::print("  {:<16}{:>12}{:>12}{:>8}\n", "step", "seconds", "ms/event", "share");
  for (std::size_t i = 0; i < timers.names.size(); ++i) {
    const double seconds = timers.values[i];
    fmt::print("  {:<16}{:>12.3f}{:>12.4f}{:>7.0f}%\n", timers.names[i], seconds,
               events == 0 ? 0 : 1e3 * seconds / static_cast<double>(events), 100 * seconds / total);
  }
}

}  // namespace fedreco::app
