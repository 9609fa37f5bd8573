#include "campaign/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace fedreco::campaign {
namespace {

std::vector<std::uint8_t> statuses(const daq::FedBlock& block, std::span<const std::uint8_t> failed) {
  std::vector<std::uint8_t> status(block.events(), static_cast<std::uint8_t>(StepStatus::absent));
  for (const daq::Fragment& fragment : block.fragments) {
    if (fragment.size > 0) status[fragment.event] = static_cast<std::uint8_t>(StepStatus::done);
  }
  for (std::size_t event = 0; event < failed.size(); ++event) {
    if (failed[event] != 0) status[event] = static_cast<std::uint8_t>(StepStatus::failed);
  }
  return status;
}

/// Adds import's records to the daq step's, unless the step found the same. Returns the number added.
std::int64_t merge(std::vector<ErrorRecord>& records, const std::vector<ErrorRecord>& from_import) {
  const auto found = static_cast<std::ptrdiff_t>(records.size());
  for (const ErrorRecord& record : from_import) {
    if (std::count(records.begin(), records.begin() + found, record) == 0) records.push_back(record);
  }
  std::ranges::stable_sort(records, {}, &ErrorRecord::fed);
  return std::ssize(records) - found;
}

/// The pixel FEDs' own status words, and the calorimeters' stuck channels, are in nearly every real event, whatever the
/// conditions.
bool is_routine(std::uint16_t type) {
  constexpr std::array routine{ErrorType::masked_channel,
                               ErrorType::fifo_almost_full,
                               ErrorType::channel_timeout,
                               ErrorType::wrong_roc_count,
                               ErrorType::event_number_mismatch,
                               ErrorType::overflow,
                               ErrorType::dcc_channel_status,
                               ErrorType::crystal_id,
                               ErrorType::gain_zero,
                               ErrorType::gain_switch,
                               ErrorType::channel_link,
                               ErrorType::channel_capid};
  return std::ranges::count(routine, static_cast<ErrorType>(type)) > 0;
}

bool has_error(const CollectionView& errors, std::size_t event) {
  const auto types = errors.values<std::uint16_t>("type");
  return !std::all_of(types.begin() + errors.offsets[event], types.begin() + errors.offsets[event + 1], is_routine);
}

}  // namespace

void Tally::add(const Tally& more) {
  events += more.events;
  blocks += more.blocks;
  bytes_read += more.bytes_read;
  bytes_written += more.bytes_written;
  timers.add(more.timers);
  rows.add(more.rows);
}

Stream::Stream(const Task& task, const io::Conditions& conditions, std::unique_ptr<Engine> engine,
               std::size_t memory_bytes)
    : task_(task),
      conditions_(conditions),
      budget_(memory_bytes),
      reader_(task),
      input_memory_(Memory::pinned, task.tuning.poison_buffers),
      engine_(std::move(engine)),
      events_that_fit_(task.events_per_block()) {
  // Even a stream that gets no block knows every collection and has every timer.
  for (const char* name : {"conditions", "read"}) tally_.timers.add(name, 0);
  for (const CollectionView& group : process(empty_block(input_memory_), {}).groups) {
    schema_.push_back({group.name, !group.offsets.empty(), members_of<ColumnInfo>(group.columns, &ColumnView::info)});
  }
  for (const char* name : {"write", "assemble", "wait"}) tally_.timers.add(name, 0);
  release_buffers();
}

StoredBlock Stream::launch(const InputRecord& input, const Stretch& block, PartWriter& part) {
  constexpr std::size_t launches_before_growing = 32;
  const MemoryBudget::Scope within(budget_);
  Stopwatch watch;
  engine_->use_conditions(conditions_, block.conditions_at);
  tally_.timers.add("conditions", watch.lap());
  if (++launches_since_misfit_ > launches_before_growing && events_that_fit_ < task_.events_per_block()) {
    events_that_fit_ += events_that_fit_ / 4 + 1;
  }
  io::EventRange events = reading_input([&] {
    reader_.open(input.path);
    if (reader_.file().content_id() != input.content_id || reader_.file().events() != input.events) {
      throw InputError(input.path, "it was replaced while the job ran");
    }
    return reader_.first_launch({block.events.first, std::min(block.events.count, events_that_fit_)});
  });
  tally_.timers.add("read", watch.lap());

  for (bool is_afresh = false;; is_afresh = true) {
    try {
      StoredBlock stored = try_launch(events, part);
      stored.input = block.input;
      return stored;
    } catch (const OutOfMemory& error) {
      release_buffers();
      if (events.count == 1 && is_afresh) {
        throw std::runtime_error(fmt::format(
            "{}: the event at index {} does not fit in memory: {}. Raise --memory, or share it among fewer --streams",
            input.path, events.first, error.what()));
      }
      events_that_fit_ = events.count = (events.count + 1) / 2;
      launches_since_misfit_ = 0;
    }
  }
}

StoredBlock Stream::try_launch(io::EventRange events, PartWriter& part) {
  Stopwatch watch;
  input_memory_.reset();
  const BlockInput input = reading_input([&] { return reader_.read(events, input_memory_); });
  const io::EventErrors import_errors = reading_input([&] { return reader_.file().import_errors(events); });
  tally_.timers.add("read", watch.lap());

  const Results results = process(input, import_errors);
  watch.lap();
  StoredBlock stored;
  stored.events = events;
  stored.events_with_errors = results.events_with_errors;
  std::vector<Bytes> columns;
  for (const GroupSchema& expected : schema_) {
    const auto group = std::ranges::find(results.groups, expected.name, &CollectionView::name);
    if (group == results.groups.end()) throw std::logic_error("a block has no " + expected.name);
    stored.rows.push_back(group->rows());
    if (expected.has_offsets) columns.push_back(bytes_of(group->offsets.subspan(1)));
    for (const ColumnView& column : group->columns) columns.push_back(column.bytes);
  }
  part.append(columns, stored);
  tally_.timers.add("write", watch.lap());

  tally_.events += events.count;
  ++tally_.blocks;
  for (const daq::FedBlock& block : input.blocks) tally_.bytes_read += block.bytes.size();
  tally_.bytes_written += stored.bytes;
  return stored;
}

Stream::Results Stream::process(const BlockInput& input, const io::EventErrors& import_errors) {
  const std::vector<CollectionView>& kept = engine_->process(input, tally_.timers);
  Results results;
  io::HostCollection& events = results.own.emplace_back(io::events_collection(input.headers));
  for (const Step& step : task_.job.active_steps()) {
    events.table.add("status_" + step.name, statuses(input[step.detector], engine_->failed_events(step.name)),
                     "0 done, 1 absent, 2 failed");
  }
  results.groups.push_back(events.view());

  io::EventErrors daq_errors(input.headers.size());
  for (const CollectionView& collection : kept) {
    if (collection.name == daq::errors_name) {
      daq_errors = io::error_records(collection);
    } else {
      results.groups.push_back(collection);
    }
  }
  for (std::size_t i = 0; i < input.headers.size(); ++i) {
    tally_.rows.add(daq::errors_name, merge(daq_errors[i], import_errors[i]));
    const auto has_one = [&](const CollectionView& errors) { return has_error(errors, i); };
    if (!import_errors[i].empty() || std::ranges::any_of(engine_->errors(), has_one)) ++results.events_with_errors;
  }
  if (task_.job.keeps(daq::errors_name)) {
    results.groups.push_back(results.own.emplace_back(io::errors_collection(daq::errors_name, daq_errors)).view());
  }
  return results;
}

void Stream::release_buffers() {
  engine_->release_buffers();
  input_memory_ = Arena(Memory::pinned, task_.tuning.poison_buffers);
}

Tally Stream::tally() const {
  Tally tally = tally_;
  tally.rows = engine_->rows();
  tally.rows.add(tally_.rows);
  return tally;
}

int stream_count(const Task& task) {
  constexpr std::size_t least_share = std::size_t{64} << 20U;
  const std::size_t affordable = task.memory_bytes.value_or(MemoryBudget::unlimited) / least_share;
  return task.streams.value_or(
      static_cast<int>(std::clamp<std::size_t>(affordable, 1, Engine::usual_count(task.tuning))));
}

std::vector<Stream> make_streams(const Task& task, const io::Conditions& conditions) {
  const int count = stream_count(task);
  std::vector<Stream> streams;
  streams.reserve(count);
  for (std::unique_ptr<Engine>& engine : Engine::side_by_side(task.job, task.tuning, count)) {
    streams.emplace_back(task, conditions, std::move(engine),
                         task.memory_bytes.value_or(MemoryBudget::unlimited) / count);
  }
  return streams;
}

}  // namespace fedreco::campaign
