#include <fmt/format.h>

#include <fedreco/fedreco.hpp>

#include "detectors/builtin_conditions.hpp"
#include "driver/block_reader.hpp"
#include "engine/block_results.hpp"
#include "io/store/format.hpp"
#include "plan/build_info.hpp"
#include "plan/input_contents.hpp"
#include "plan/processing_settings.hpp"
#include "plan/survey.hpp"

namespace fedreco {

struct Event::Rows {
  const std::vector<CollectionBytes>& groups;
  std::size_t event;
};

template <class T>
std::span<const T> Event::column(std::string_view collection, std::string_view name) const {
  const auto group = std::ranges::find(rows_->groups, collection, &CollectionBytes::name);
  if (group == rows_->groups.end()) throw std::invalid_argument(fmt::format("{} was not made or kept", collection));
  const std::span<const T> values = group->template values<T>(name);
  const std::size_t event = rows_->event;
  if (group->offsets.empty()) return values.subspan(event, 1);
  const std::size_t width = values.empty() ? 1 : values.size() / group->rows();
  return values.subspan(group->offsets[event] * width, (group->offsets[event + 1] - group->offsets[event]) * width);
}

template std::span<const float> Event::column(std::string_view, std::string_view) const;
template std::span<const std::int8_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::int16_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::int32_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::int64_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::uint8_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::uint16_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::uint32_t> Event::column(std::string_view, std::string_view) const;
template std::span<const std::uint64_t> Event::column(std::string_view, std::string_view) const;

std::string version() { return fmt::format("fedreco {} ({})", io::fedreco_version(), build_info()); }

namespace {

Job job_of(const std::filesystem::path& raw_file, const Options& options) {
  Job job;
  job.inputs = {raw_file};
  if (!options.conditions.empty()) job.conditions = options.conditions;
  if (!options.config.empty()) job.config = JobConfig::from_file(options.config);
  if (!options.steps.empty()) job.config.steps = options.steps;
  if (!options.keep.empty()) job.config.keep = options.keep;
  job.allow_builtin = options.allow_builtin;
  job.config.resolve();
  return job;
}

}  // namespace

void reconstruct(const std::filesystem::path& raw_file, const Options& options,
                 const std::function<void(const Event&)>& visit) {
  static const Backend backend(1);
  const Warn warn =
      options.warn ? options.warn : [](const std::string& text) { fmt::print(stderr, "fedreco: warning: {}\n", text); };
  Job job = job_of(raw_file, options);
  std::ranges::for_each(leave_out_steps(job, find_missing_tables(job, job.inputs)), warn);
  expect_work(job, scan_contents(job, job.inputs));
  const io::Conditions conditions = load_conditions(job.conditions, job.config.active_steps());
  const Survey found = survey(job, conditions);
  std::ranges::for_each(found.notices, warn);

  BlockReader reader(job);
  reader.open(raw_file);
  Engine engine(job.config, job.tuning);
  Arena pinned(Memory::pinned);
  Timers timers;
  std::size_t given_up = 0;
  for (const InputRange& range : found.ranges) {
    engine.use_conditions(conditions, range.conditions_at);
    for (std::size_t first = range.events.first; first < range.events.end();) {
      const io::EventRange events =
          reader.first_launch({first, std::min(job.events_per_block(), range.events.end() - first)});
      pinned.reset();
      const BlockResults results =
          compute_block(job.config, engine, reader.read(events, pinned), reader.file().import_errors(events), timers);
      for (std::size_t event = 0; event < events.count; ++event) visit(Event({results.groups, event}));
      given_up += results.events_given_up;
      first = events.end();
    }
  }
  if (given_up > 0) warn(given_up_message(given_up, job.config.to_toml()));
}

}  // namespace fedreco
