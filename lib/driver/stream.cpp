#include "driver/stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/input_checksum.hpp"

namespace fedreco {

void WorkCounters::add(const WorkCounters& more) {
  events += more.events;
  blocks += more.blocks;
  bytes_read += more.bytes_read;
  bytes_written += more.bytes_written;
  timers.add(more.timers);
  rows.add(more.rows);
}

Stream::Stream(const Job& job, const io::Conditions& conditions, std::unique_ptr<Engine> engine,
               std::size_t memory_bytes)
    : job_(job),
      conditions_(conditions),
      budget_(memory_bytes, job.memory_bytes ? MemoryBudget::Counts::all : MemoryBudget::Counts::host),
      reader_(job),
      input_memory_(Memory::pinned, job.tuning.poison_buffers),
      engine_(std::move(engine)),
      events_that_fit_(job.events_per_block()) {
  // Process an empty block, so that even a stream that gets no work knows every collection and has every timer.
  for (const char* name : {"conditions", "read"}) counters_.timers.add(name, 0);
  for (const CollectionBytes& group : process(empty_block(input_memory_), {}).groups) {
    schema_.push_back({group.name, !group.offsets.empty(), members_of<ColumnInfo>(group.columns, &ColumnBytes::info)});
  }
  for (const char* name : {"write", "assemble", "wait"}) counters_.timers.add(name, 0);
  release_buffers();
}

StoredBlock Stream::launch(const InputRecord& input, const InputRange& block, PartWriter& part) {
  constexpr std::size_t launches_before_growing = 32;
  const MemoryBudget::Scope within(budget_);
  Stopwatch watch;
  engine_->use_conditions(conditions_, block.conditions_at);
  counters_.timers.add("conditions", watch.lap());
  if (++launches_since_out_of_memory_ > launches_before_growing && events_that_fit_ < job_.events_per_block()) {
    events_that_fit_ += events_that_fit_ / 4 + 1;
  }
  io::EventRange events = reading_input([&] {
    reader_.open(input.path);
    if (reader_.file().content_id() != input.content_id || reader_.file().events() != input.events) {
      throw InputError(input.path, "it was replaced while the job ran");
    }
    return reader_.first_launch({block.events.first, std::min(block.events.count, events_that_fit_)});
  });
  counters_.timers.add("read", watch.lap());

  for (bool is_retry = false;; is_retry = true) {
    try {
      StoredBlock stored = try_launch(events, part);
      stored.input = block.input;
      return stored;
    } catch (const OutOfMemory& error) {
      release_buffers();
      if (events.count == 1 && is_retry) {
        const bool has_advice = dynamic_cast<const DeviceFull*>(&error) != nullptr;
        throw std::runtime_error(fmt::format(
            "{}: the event at index {} does not fit in memory: {}{}", input.path, events.first, error.what(),
            has_advice ? "" : ". Raise --memory, or lower --streams so that each stream gets more"));
      }
      events_that_fit_ = events.count = (events.count + 1) / 2;
      launches_since_out_of_memory_ = 0;
    }
  }
}

StoredBlock Stream::try_launch(io::EventRange events, PartWriter& part) {
  Stopwatch watch;
  input_memory_.reset();
  const BlockInput input = reading_input([&] { return reader_.read(events, input_memory_); });
  const io::EventErrors import_errors = reading_input([&] { return reader_.file().import_errors(events); });
  StoredBlock stored;
  stored.events = events;
  stored.input_checksum = checksum_of_input(input, import_errors, events.first);
  counters_.timers.add("read", watch.lap());

  const BlockResults results = process(input, import_errors);
  watch.lap();
  stored.events_with_errors = results.events_with_errors;
  stored.events_given_up = results.events_given_up;
  std::vector<Bytes> columns;
  for (const GroupSchema& expected : schema_) {
    const auto group = std::ranges::find(results.groups, expected.name, &CollectionBytes::name);
    if (group == results.groups.end()) throw std::logic_error("a block has no " + expected.name);
    stored.rows.push_back(group->rows());
    if (expected.has_offsets) columns.push_back(bytes_of(group->offsets.subspan(1)));
    for (const ColumnBytes& column : group->columns) columns.push_back(column.bytes);
  }
  part.append(columns, stored);
  counters_.timers.add("write", watch.lap());

  counters_.events += events.count;
  ++counters_.blocks;
  for (const daq::FedBlock& block : input.blocks) counters_.bytes_read += block.bytes.size();
  counters_.bytes_written += stored.bytes;
  return stored;
}

BlockResults Stream::process(const BlockInput& input, const io::EventErrors& import_errors) {
  BlockResults results = compute_block(job_.config, *engine_, input, import_errors, counters_.timers);
  counters_.rows.add(daq::errors_name, results.records_from_import);
  return results;
}

void Stream::release_buffers() {
  engine_->release_buffers();
  input_memory_ = Arena(Memory::pinned, job_.tuning.poison_buffers);
}

WorkCounters Stream::counters() const {
  WorkCounters counters = counters_;
  counters.rows = engine_->rows();
  counters.rows.add(counters_.rows);
  return counters;
}

std::size_t memory_budget(const Job& job) {
  return job.memory_bytes.value_or(job.host_memory_bytes.value_or(MemoryBudget::unlimited));
}

int stream_count(const Job& job) {
  // A budget that the user did not choose should leave each stream room for an event at pile-up 400.
  const std::size_t least_share = std::size_t{job.memory_bytes ? 64U : 512U} << 20U;
  const std::size_t affordable = memory_budget(job) / least_share;
  return job.streams.value_or(
      static_cast<int>(std::clamp<std::size_t>(affordable, 1, Engine::usual_count(job.tuning))));
}

std::vector<Stream> make_streams(const Job& job, const io::Conditions& conditions) {
  const int count = stream_count(job);
  std::vector<Stream> streams;
  streams.reserve(count);
  for (std::unique_ptr<Engine>& engine : Engine::side_by_side(job.config, job.tuning, count)) {
    streams.emplace_back(job, conditions, std::move(engine), memory_budget(job) / count);
  }
  return streams;
}

}  // namespace fedreco
