#include "driver/run.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "detectors/builtin_conditions.hpp"
#include "driver/file_run.hpp"
#include "driver/folder_run.hpp"
#include "ledger/import_status.hpp"
#include "plan/event_selection.hpp"
#include "plan/survey.hpp"

namespace fedreco {
namespace {

std::vector<InputSurvey> survey_inputs(const World& world, const RankContext& context, const io::Paths& paths) {
  std::size_t events_left = context.job.max_events.value_or(all_events);
  std::vector<InputSurvey> own;
  Surveyor surveyor(context.job, context.conditions);
  const auto survey_one = [&](std::size_t i) {
    try {
      own.push_back(surveyor.survey(paths[i], events_left));
      events_left -= own.back().record.events_taken;
    } catch (const BadInput& error) {
      if (!context.options.skip_bad_files) throw;
      own.push_back(survey_of_bad_input(paths[i], error.what()));
    }
  };
  if (context.job.max_events) {
    world.on_root([&] {
      for (std::size_t i = 0; i < paths.size(); ++i) survey_one(i);
    });
  } else {
    world.distribute(paths.size(), survey_one);
  }
  return world.concatenate(own);
}

void warn_of_inputs(const World& world, const Job& job, std::vector<InputSurvey>& inputs, const Warn& warn) {
  const std::vector<std::string> notices = notices_of(inputs);
  std::set<std::string> warnings(notices.begin(), notices.end());
  std::vector<io::FileSections> files;
  for (InputSurvey& input : inputs) {
    if (!input.record.error.empty()) warnings.insert("skipping " + input.record.error);
    files.push_back({input.record.path, std::exchange(input.sections, {})});
  }
  io::Duplicates own;
  const auto open = [&](const std::filesystem::path& path) { return job.open(path); };
  world.on_all_ranks([&] { own = io::find_duplicates(files, open, world.rank(), world.size()); });
  io::Duplicates all;
  for (const io::Duplicates& share : world.all_gather(own)) all.add(share);
  if (const auto warning = all.warning(files)) warnings.insert(*warning);
  if (world.is_root()) std::ranges::for_each(warnings, warn);
}

/// The files that the job reads besides its inputs, and the files that the imports of its inputs did not deliver.
io::Lineage lineage_of_job(const World& world, const RunOptions& options) {
  io::Lineage lineage;
  world.on_root([&] {
    lineage = lineage_of_imports(options.inputs);
    for (const std::filesystem::path& file : options.side_files) lineage.add_source(io::key_of(file));
  });
  return world.broadcast(lineage);
}

/// Reports a mistake in the output's name at once, before the inputs are surveyed.
void check_output_name(const RunOptions& options) {
  const io::Destination& output = options.output;
  const bool is_folder = io::names_folder(output.path);
  const io::Paths outputs = is_folder ? io::outputs_in(output.path, options.inputs) : io::Paths{output.path};
  io::expect_no_input_among(outputs, options.inputs.files);
  io::expect_no_input_among(outputs, options.side_files);
  // A finished job may lie in a folder that can no longer be written.
  std::error_code ignored;
  const bool may_be_finished = !output.force && std::filesystem::is_regular_file(output.path, ignored);
  if (!is_folder && !may_be_finished) output.check();
}

std::vector<io::MissingFile> not_imported(io::Lineage lineage, std::span<const InputSurvey> inputs) {
  lineage.add(lineage_of(inputs));
  std::vector<io::MissingFile> files;
  for (const auto& [key, file] : lineage.missing()) {
    if (file.was_asked_for()) files.push_back(file);
  }
  std::ranges::sort(files, {}, &io::MissingFile::path);
  return files;
}

RankSummary summarise(const RankContext& context) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {host.data(),
          Backend::device(),
          context.streams.size(),
          static_cast<std::size_t>(usage.ru_maxrss) << 10U,
          memory_budget(context.job),
          context.counters(),
          context.timers};
}

}  // namespace

WorkCounters RunSummary::total() const {
  WorkCounters sum;
  for (const RankSummary& rank : ranks) sum.add(rank.counters);
  return sum;
}

RunSummary run(const World& world, const Job& job, const RunOptions& options, const Warn& warn) {
  const Stopwatch whole_job;
  io::Conditions conditions;
  RankContext context{job, options, conditions, {}, warn, {}};
  world.on_all_ranks([&] {
    if (world.is_root()) check_output_name(options);
    conditions = load_conditions(job.conditions, job.config.active_steps());
    context.streams = make_streams(job, conditions, world.size(), options.compute);
  });
  std::vector<InputSurvey> inputs = survey_inputs(world, context, options.shard.of(job.inputs));
  warn_of_inputs(world, job, inputs, warn);
  io::Lineage lineage = lineage_of_job(world, options);
  std::vector<io::MissingFile> missing = not_imported(lineage, inputs);
  context.timers.add("prepare", whole_job.seconds());
  for (const char* name : {"schedule", "commit", "finish"}) context.timers.add(name, 0);

  RunSummary summary = (io::names_folder(options.output.path) ? run_into_folder : run_into_file)(
      world, context, std::move(inputs), std::move(lineage));
  summary.not_imported = std::move(missing);
  summary.ranks = world.all_gather(summarise(context));
  summary.seconds = whole_job.seconds();
  return summary;
}

}  // namespace fedreco
