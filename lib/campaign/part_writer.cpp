#include "campaign/part_writer.hpp"

#include <algorithm>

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

}  // namespace

PartWriter::PartWriter(const Task& task, const io::Conditions& conditions, const PartNames& names, int rank,
                       int deflate_level)
    : task_(task),
      conditions_(conditions),
      names_(names),
      rank_(rank),
      reader_(task),
      input_memory_(Memory::pinned, task.tuning.poison_buffers),
      engine_(task.job, task.tuning),
      writer_(io::h5::File::create(names.in_progress(rank), names.in_progress(rank)), deflate_level) {
  // Even a rank that gets no block declares every collection and timer.
  timers_.add("read", 0);
  process(empty_block(input_memory_), {}, {});
}

void PartWriter::add(const Stretch& block) {
  Stopwatch watch;
  engine_.use_conditions(conditions_, block.conditions_at);
  for (const Stretch& launch : reader_.split(block)) {
    input_memory_.reset();
    const BlockInput input = reader_.read(launch, input_memory_);
    const io::RawReader& file = reader_.file_of(launch);
    const std::vector<daq::EventHeader> headers = file.headers(launch.events);
    io::EventErrors import_errors = file.import_errors(launch.events);
    timers_.add("read", watch.lap());
    process(input, headers, std::move(import_errors));
    watch.lap();
  }
  const Piece last = pieces_.empty() ? Piece{} : pieces_.back();
  if (!pieces_.empty() && last.first_output_event + last.events == block.first_output_event) {
    pieces_.back().events += block.events.count;
  } else {
    pieces_.push_back({block.first_output_event, last.first_part_event + last.events, block.events.count,
                       static_cast<std::size_t>(rank_)});
  }
}

void PartWriter::process(const BlockInput& input, std::span<const daq::EventHeader> headers,
                         io::EventErrors import_errors) {
  const std::vector<CollectionView>& kept = engine_.process(input, timers_);
  const Stopwatch watch;
  io::HostCollection events = io::events_collection(headers);
  for (const Step& step : task_.job.active_steps()) {
    events.table.add("status_" + step.name, statuses(input[step.detector], engine_.failed_events(step.name)),
                     "0 done, 1 absent, 2 failed");
  }
  append(events.view());

  io::EventErrors daq_errors(headers.size());
  for (const CollectionView& collection : kept) {
    if (collection.name == daq::errors_name) {
      daq_errors = io::error_records(collection);
    } else {
      append(collection);
    }
  }
  for (std::size_t i = 0; i < headers.size(); ++i) errors_only_import_found_ += merge(daq_errors[i], import_errors[i]);
  if (task_.job.keeps(daq::errors_name)) append(io::errors_collection(daq::errors_name, daq_errors).view());
  timers_.add("write", watch.seconds());
}

void PartWriter::append(const CollectionView& collection) {
  if (std::ranges::count(schema_, collection.name, &GroupSchema::name) == 0) {
    schema_.push_back(
        {collection.name, !collection.offsets.empty(), members_of<ColumnInfo>(collection.columns, &ColumnView::info)});
  }
  writer_.append(collection);
}

void PartWriter::commit(const io::h5::Attributes& root) {
  const Stopwatch watch;
  writer_.close(root);
  std::filesystem::rename(names_.in_progress(rank_), names_.committed(rank_));
  timers_.add("write", watch.seconds());
}

Totals<std::int64_t> PartWriter::rows() const {
  Totals<std::int64_t> rows = engine_.rows();
  rows.add(daq::errors_name, errors_only_import_found_);
  return rows;
}

}  // namespace fedreco::campaign
