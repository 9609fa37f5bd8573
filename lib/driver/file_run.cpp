#include "driver/file_run.hpp"

#include <fmt/format.h>

#include "driver/earlier_work.hpp"
#include "driver/make_output.hpp"
#include "io/file/file_identity.hpp"
#include "plan/lumi_scan.hpp"

namespace fedreco {
namespace {

/// The output of one shard records which lumi sections it shares with other shards, because it has no campaign folder
/// to record that.
void add_other_shards(const World& world, const RunOptions& options, io::Lineage& lineage) {
  const io::Paths others = options.shard.rest_of(options.inputs.files);
  io::Lineage own;
  world.distribute(others.size(), [&](std::size_t i) {
    io::MissingFile file{io::location_of(others[i]), io::MissingFile::Cause::other_shard,
                         io::Sections::named_by(others[i])};
    try {
      const auto reader = io::open_events(others[i]);
      file.sections = LumiScan::of(*reader).sections;
      file.events = reader->events();
      own.add(reader->lineage());
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its own shard reports it
    }
    own.add_missing(io::key_of(others[i]), std::move(file));
  });
  for (const io::Lineage& share : world.all_gather(own)) lineage.add(share);
}

}  // namespace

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
                     fmt::format("an earlier release made it, with results_version {}. Give --force "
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

}  // namespace fedreco
