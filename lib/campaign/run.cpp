#include "campaign/run.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "campaign/builtin_conditions.hpp"
#include "campaign/folder_run.hpp"
#include "campaign/survey.hpp"

namespace fedreco::campaign {
namespace {

std::vector<InputSurvey> survey_inputs(const World& world, const Worker& worker, const io::Paths& paths) {
  std::size_t events_left = worker.task.max_events.value_or(std::numeric_limits<std::size_t>::max());
  std::vector<InputSurvey> own;
  Surveyor surveyor(worker.task, worker.conditions);
  const auto survey_one = [&](std::size_t i) {
    try {
      own.push_back(surveyor.survey(paths[i], events_left));
      events_left -= own.back().record.events_taken;
    } catch (const BadInput& error) {
      if (!worker.options.skip_bad_files) throw;
      own.emplace_back().record = {paths[i].string(), 0, 0, "", "", error.what()};
    }
  };
  if (worker.task.max_events) {
    world.on_first([&] {
      for (std::size_t i = 0; i < paths.size(); ++i) survey_one(i);
    });
  } else {
    world.share_out(paths.size(), survey_one);
  }
  return world.concatenate(own);
}

void warn_of_inputs(const World& world, std::vector<InputSurvey>& inputs, const Warn& warn) {
  const std::vector<std::string> notices = notices_of(inputs);
  std::set<std::string> warnings(notices.begin(), notices.end());
  std::vector<io::FileSections> files;
  for (InputSurvey& input : inputs) {
    if (!input.record.error.empty()) warnings.insert("skipping " + input.record.error);
    files.push_back({input.record.path, std::exchange(input.sections, {})});
  }
  io::Duplicates own;
  world.together([&] { own = io::find_duplicates(files, world.rank(), world.size()); });
  io::Duplicates all;
  for (const io::Duplicates& share : world.gather(own)) all.add(share);
  if (const auto warning = all.warning(files)) warnings.insert(*warning);
  if (world.is_first()) std::ranges::for_each(warnings, warn);
}

RunSummary run_into_file(const World& world, Worker& worker, std::vector<InputSurvey> inputs) {
  OutputJob job{worker.options.output, std::move(inputs)};
  RunSummary summary;
  if (const auto record = job.output.force ? std::nullopt : finished_before(world, worker, job)) {
    summary.state = RunSummary::State::finished_before;
    for (const InputRecord& input : record->inputs) {
      if (input.error.empty()) summary.events += input.events_taken;
      if (!input.error.empty()) summary.skipped.push_back(input.error);
    }
    return summary;
  }
  const Supervision supervision{[&] { return own_interruption(worker.options); }, false};
  OutputResult result = make_output(world, worker, std::move(job), supervision);
  summary.state = result.is_finished ? RunSummary::State::finished : RunSummary::State::stopped;
  summary.events = result.events;
  summary.events_committed = result.events_committed;
  summary.skipped = std::move(result.skipped);
  return summary;
}

/// A mistake in the output's name should not have to wait for the survey.
void check_output_name(const Task& task, const io::Destination& output) {
  if (io::names_folder(output.path)) {
    io::outputs_in(output.path, task.inputs);
    return;
  }
  io::Paths read = task.inputs;
  if (task.conditions) read.push_back(*task.conditions);
  std::error_code ignored;
  const auto is_output = [&](const auto& input) { return std::filesystem::equivalent(input, output.path, ignored); };
  // A finished job may lie in a folder that can no longer be written.
  const bool may_be_finished = !output.force && std::filesystem::is_regular_file(output.path, ignored);
  if (!may_be_finished || std::ranges::any_of(read, is_output)) output.check(read);
}

RankSummary summarise(const Worker& worker) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  RankSummary summary{
      host.data(), Backend::device(), worker.streams.size(), static_cast<std::size_t>(usage.ru_maxrss) << 10U,
      {},          worker.timers};
  for (const Stream& stream : worker.streams) summary.tally.add(stream.tally());
  return summary;
}

}  // namespace

Tally RunSummary::total() const {
  Tally sum;
  for (const RankSummary& rank : ranks) sum.add(rank.tally);
  return sum;
}

RunSummary run(const World& world, const Task& task, const RunOptions& options, const Warn& warn) {
  const Stopwatch whole_job;
  io::Conditions conditions;
  Worker worker{task, options, conditions, {}, warn, {}};
  world.together([&] {
    if (world.is_first()) check_output_name(task, options.output);
    conditions = load_conditions(task.conditions, task.job.active_steps());
    worker.streams = make_streams(task, conditions);
  });
  std::vector<InputSurvey> inputs = survey_inputs(world, worker, options.shard.of(task.inputs));
  warn_of_inputs(world, inputs, warn);
  worker.timers.add("prepare", whole_job.seconds());
  for (const char* name : {"commit", "finish"}) worker.timers.add(name, 0);

  RunSummary summary =
      (io::names_folder(options.output.path) ? run_into_folder : run_into_file)(world, worker, std::move(inputs));
  summary.ranks = world.gather(summarise(worker));
  summary.seconds = whole_job.seconds();
  return summary;
}

}  // namespace fedreco::campaign
