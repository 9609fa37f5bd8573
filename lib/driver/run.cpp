#include "driver/run.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "detectors/builtin_conditions.hpp"
#include "driver/earlier_work.hpp"
#include "driver/folder_run.hpp"
#include "io/file/file_identity.hpp"
#include "ledger/import_status.hpp"
#include "plan/lumi_scan.hpp"
#include "plan/survey.hpp"

namespace fedreco {
namespace {

std::vector<InputSurvey> survey_inputs(const World& world, const RankContext& context, const io::Paths& paths) {
  std::size_t events_left = context.job.max_events.value_or(std::numeric_limits<std::size_t>::max());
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

void warn_of_inputs(const World& world, std::vector<InputSurvey>& inputs, const Warn& warn) {
  const std::vector<std::string> notices = notices_of(inputs);
  std::set<std::string> warnings(notices.begin(), notices.end());
  std::vector<io::FileSections> files;
  for (InputSurvey& input : inputs) {
    if (!input.record.error.empty()) warnings.insert("skipping " + input.record.error);
    files.push_back({input.record.path, std::exchange(input.sections, {})});
  }
  io::Duplicates own;
  world.on_all_ranks([&] { own = io::find_duplicates(files, world.rank(), world.size()); });
  io::Duplicates all;
  for (const io::Duplicates& share : world.all_gather(own)) all.add(share);
  if (const auto warning = all.warning(files)) warnings.insert(*warning);
  if (world.is_root()) std::ranges::for_each(warnings, warn);
}

/// What the job reads beside its inputs, and what its inputs' imports have not delivered.
io::Lineage lineage_of_job(const World& world, const RunOptions& options) {
  std::string text;
  world.on_root([&] {
    io::Lineage lineage = lineage_of_imports(options.inputs);
    for (const std::filesystem::path& file : options.side_files) lineage.add_source(io::key_of(file));
    text = io::to_text(lineage.to_json());
  });
  return io::Lineage::from_json(io::Json::parse(world.broadcast(text)), options.output.path);
}

/// One shard's file must show which sections it shares with the others, since it has no folder to tell that.
void add_other_shards(const World& world, const RunOptions& options, io::Lineage& lineage) {
  const io::Paths others = options.shard.rest_of(options.inputs.files);
  io::Lineage own;
  world.distribute(others.size(), [&](std::size_t i) {
    io::MissingFile file{io::location_of(others[i]), io::MissingFile::Cause::other_shard,
                         io::Sections::named_by(others[i])};
    try {
      const io::RawReader reader(others[i]);
      file.sections = LumiScan::of(reader.file()).sections;
      file.events = reader.events();
      own.add(reader.lineage());
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its own shard reports it
    }
    own.add_missing(io::key_of(others[i]), std::move(file));
  });
  for (const std::string& text : world.all_gather(io::to_text(own.to_json())))
    lineage.add(io::Lineage::from_json(io::Json::parse(text), options.output.path));
}

RunSummary run_into_file(const World& world, RankContext& context, std::vector<InputSurvey> inputs,
                         io::Lineage lineage) {
  add_other_shards(world, context.options, lineage);
  io::Sections sections;
  for (const InputSurvey& input : inputs) sections.add(input.record.sections);
  lineage.keep_what_touches(sections);
  PlannedOutput planned{context.options.output, std::move(inputs), std::move(lineage)};

  const auto earlier = planned.output.force ? std::nullopt : find_earlier_output(world, context, planned);
  if (earlier && earlier->is_outdated) {
    throw InputError(planned.output.path,
                     fmt::format("an earlier release made it, with results of version {}. Give --force "
                                 "to replace it",
                                 earlier->record.results_version));
  }
  const OutputOptions output_options{[&] { return own_interruption(context.options); }, false};
  OutputResult result = earlier ? OutputResult::of_finished(earlier->record)
                                : make_output(world, context, std::move(planned), output_options);
  RunSummary summary;
  using State = RunSummary::State;
  summary.state = earlier ? State::finished_before : result.is_finished ? State::finished : State::stopped;
  summary.events = result.events;
  summary.events_committed = result.events_committed;
  summary.events_given_up = result.events_given_up;
  summary.skipped = std::move(result.skipped);
  return summary;
}

/// A mistake in the output's name should not have to wait for the survey.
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
  RankSummary summary{host.data(),
                      Backend::device(),
                      context.streams.size(),
                      static_cast<std::size_t>(usage.ru_maxrss) << 10U,
                      memory_budget(context.job),
                      {},
                      context.timers};
  for (const Stream& stream : context.streams) summary.counters.add(stream.counters());
  return summary;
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
    context.streams = make_streams(job, conditions);
  });
  std::vector<InputSurvey> inputs = survey_inputs(world, context, options.shard.of(job.inputs));
  warn_of_inputs(world, inputs, warn);
  io::Lineage lineage = lineage_of_job(world, options);
  std::vector<io::MissingFile> missing = not_imported(lineage, inputs);
  context.timers.add("prepare", whole_job.seconds());
  for (const char* name : {"commit", "finish"}) context.timers.add(name, 0);

  RunSummary summary = (io::names_folder(options.output.path) ? run_into_folder : run_into_file)(
      world, context, std::move(inputs), std::move(lineage));
  summary.not_imported = std::move(missing);
  summary.ranks = world.all_gather(summarise(context));
  summary.seconds = whole_job.seconds();
  return summary;
}

}  // namespace fedreco
