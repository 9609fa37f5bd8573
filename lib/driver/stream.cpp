#include "driver/stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/input_checksum.hpp"

namespace fedreco {

Stream::Stream(const Job& job, const io::Conditions& conditions, std::unique_ptr<Engine> engine,
               std::size_t memory_bytes, std::size_t result_buffers, Compute compute)
    : job_(job),
      conditions_(conditions),
      budget_(memory_bytes, job.memory_bytes ? MemoryBudget::Counts::all : MemoryBudget::Counts::host),
      reader_(job),
      inputs_(2, Arena(Memory::pinned)),
      results_(result_buffers, Arena(Memory::pinned)),
      engine_(std::move(engine)),
      compute_(std::move(compute)),
      events_that_fit_(job.events_per_block()) {
  // Process an empty block, so that even a stream that gets no work knows every collection and has every timer.
  for (const char* name : {"conditions", "read"}) counters_.timers.add(name, 0);
  const BlockResults nothing = compute_block(job.config, *engine_, empty_block(inputs_.front()), counters_.timers);
  for (const CollectionBytes& group : nothing.groups) {
    schema_.push_back({group.name, !group.offsets.empty(), members_of<ColumnInfo>(group.columns, &ColumnBytes::info)});
  }
  counters_.rows.add(daq::errors_name, 0);
  for (const char* name : {"write", "assemble", "wait"}) counters_.timers.add(name, 0);
  release_buffers();
}

LaunchInput Stream::read(const InputRecord& input, InputRange range) {
  const MemoryBudget::Scope within(budget_);
  return reading_input([&] {
    reader_.open(input.path);
    if (reader_.file().content_id() != input.content_id || reader_.file().events() != input.events) {
      throw InputError(input.path, "it was replaced while the job ran");
    }
    range.events = reader_.first_launch(range.events);
    Arena& memory = inputs_[is_lean_ ? 0 : ++reads_ % inputs_.size()];
    memory.reset();
    LaunchInput launch{range, reader_.read(range.events, memory)};
    launch.checksum = checksum_of_input(launch.fragments, range.events.first);
    return launch;
  });
}

LaunchResults Stream::compute(const LaunchInput& input, Arena& memory) {
  const MemoryBudget::Scope within(budget_);
  const Stopwatch watch;
  engine_->use_conditions(conditions_, input.range.conditions_at);
  counters_.timers.add("conditions", watch.seconds());
  const auto results =
      std::make_shared<const BlockResults>(compute_(job_.config, *engine_, input.fragments, counters_.timers, &memory));

  LaunchResults launch{{}, {}, &memory, results};
  StoredBlock& block = launch.block;
  block.input = input.range.input;
  block.events = input.range.events;
  block.input_checksum = input.checksum;
  block.events_with_errors = results->events_with_errors;
  block.events_selected = results->events_selected;
  block.events_given_up = results->events_given_up;
  for (const GroupSchema& expected : schema_) {
    const auto group = std::ranges::find(results->groups, expected.name, &CollectionBytes::name);
    if (group == results->groups.end()) throw std::logic_error("a block has no " + expected.name);
    block.rows.push_back(group->rows());
    if (expected.has_offsets) launch.columns.push_back(bytes_of(group->offsets.subspan(1)));
    for (const ColumnBytes& column : group->columns) launch.columns.push_back(column.bytes);
  }
  for (const Bytes column : launch.columns) block.bytes += column.size();

  counters_.events += block.events.count;
  counters_.events_selected += block.events_selected;
  ++counters_.blocks;
  for (const daq::FedBlock& fragments : input.fragments.blocks) counters_.bytes_read += fragments.bytes.size();
  counters_.rows.add(daq::errors_name, results->records_from_import);
  return launch;
}

std::size_t Stream::next_launch_size() {
  constexpr std::size_t launches_before_growing = 32;
  if (++launches_since_out_of_memory_ <= launches_before_growing) return events_that_fit_;
  if (!std::exchange(is_lean_, false) && events_that_fit_ < job_.events_per_block())
    events_that_fit_ += events_that_fit_ / 4 + 1;
  return events_that_fit_;
}

void Stream::shrink(const InputRecord& input, io::EventRange events, const OutOfMemory& error) {
  release_buffers();
  // Only the first launch of a lean stream has the whole budget to itself.
  if (is_lean_ && launches_since_out_of_memory_ == 1) {
    const bool has_advice = dynamic_cast<const DeviceFull*>(&error) != nullptr;
    throw std::runtime_error(
        fmt::format("{}: the event at index {} does not fit in memory: {}{}", input.path, events.first, error.what(),
                    has_advice ? "" : ". Raise --memory, or lower --streams so that each stream gets more"));
  }
  is_lean_ = events.count == 1;
  events_that_fit_ = (events.count + 1) / 2;
  launches_since_out_of_memory_ = 0;
}

void Stream::release_buffers() {
  engine_->release_buffers();
  for (auto* arenas : {&inputs_, &results_})
    std::ranges::fill(*arenas, Arena(Memory::pinned, job_.tuning.poison_buffers));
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

std::vector<Stream> make_streams(const Job& job, const io::Conditions& conditions, int ranks, const Compute& compute) {
  const int count = stream_count(job);
  // Results wait in their buffer for all earlier blocks. A stream that works alone needs one to fill and one to write.
  const std::size_t result_buffers = count * ranks == 1 ? 2 : Backend::is_gpu() ? 3 : 4;
  std::vector<Stream> streams;
  streams.reserve(count);
  for (std::unique_ptr<Engine>& engine : Engine::side_by_side(job.config, job.tuning, count)) {
    streams.emplace_back(job, conditions, std::move(engine), memory_budget(job) / count, result_buffers, compute);
  }
  return streams;
}

}  // namespace fedreco
