#include <fmt/format.h>

#include <fedreco/fedreco.hpp>

#include "campaign/block_reader.hpp"
#include "campaign/block_results.hpp"
#include "campaign/build_info.hpp"
#include "campaign/builtin_conditions.hpp"
#include "campaign/presence.hpp"
#include "campaign/recipe.hpp"
#include "campaign/survey.hpp"
#include "io/format.hpp"

namespace fedreco {

struct Event::Rows {
  const std::vector<CollectionView>& groups;
  std::size_t event;
};

template <class T>
std::span<const T> Event::column(std::string_view collection, std::string_view name) const {
  const auto group = std::ranges::find(rows_->groups, collection, &CollectionView::name);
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

std::string version() { return fmt::format("fedreco {} ({})", io::fedreco_version(), campaign::build_info()); }

namespace {

campaign::Task task_of(const std::filesystem::path& raw_file, const Options& options) {
  campaign::Task task;
  task.inputs = {raw_file};
  if (!options.conditions.empty()) task.conditions = options.conditions;
  if (!options.config.empty()) task.job = campaign::Job::from_file(options.config);
  if (!options.steps.empty()) task.job.steps = options.steps;
  if (!options.keep.empty()) task.job.keep = options.keep;
  task.allow_builtin = options.allow_builtin;
  task.job.resolve();
  return task;
}

}  // namespace

void reconstruct(const std::filesystem::path& raw_file, const Options& options,
                 const std::function<void(const Event&)>& visit) {
  using namespace campaign;
  static const Backend backend(1);
  const Warn warn =
      options.warn ? options.warn : [](const std::string& text) { fmt::print(stderr, "fedreco: warning: {}\n", text); };
  Task task = task_of(raw_file, options);
  std::ranges::for_each(leave_out_steps(task, find_shortfall(task, task.inputs)), warn);
  expect_work(task, find_presence(task, task.inputs));
  const io::Conditions conditions = load_conditions(task.conditions, task.job.active_steps());
  const Survey found = survey(task, conditions);
  std::ranges::for_each(found.notices, warn);

  BlockReader reader(task);
  reader.open(raw_file);
  Engine engine(task.job, task.tuning);
  Arena pinned(Memory::pinned);
  Timers timers;
  std::size_t given_up = 0;
  for (const Stretch& stretch : found.stretches) {
    engine.use_conditions(conditions, stretch.conditions_at);
    for (std::size_t first = stretch.events.first; first < stretch.events.end();) {
      const io::EventRange events =
          reader.first_launch({first, std::min(task.events_per_block(), stretch.events.end() - first)});
      pinned.reset();
      const BlockResults results =
          compute_block(task.job, engine, reader.read(events, pinned), reader.file().import_errors(events), timers);
      for (std::size_t event = 0; event < events.count; ++event) visit(Event({results.groups, event}));
      given_up += results.events_given_up;
      first = events.end();
    }
  }
  if (given_up > 0) warn(given_up_message(given_up, task.job.to_toml()));
}

}  // namespace fedreco
