#include "engine/block_results.hpp"

#include <algorithm>
#include <array>

namespace fedreco {
namespace {

/// A step has data if any of the steps that it needs has.
std::vector<std::uint8_t> statuses(const Step& step, const BlockInput& input, std::span<const std::uint8_t> failed) {
  std::vector<std::uint8_t> status(input[step.detector].events(), static_cast<std::uint8_t>(StepStatus::absent));
  std::set<daq::Detector> detectors;
  for (const std::string& name : with_needs({step.name}))
    detectors.insert(std::ranges::find(all_steps(), name, &Step::name)->detector);
  for (const daq::Detector detector : detectors) {
    for (const daq::Fragment& fragment : input[detector].fragments) {
      if (fragment.size > 0) status[fragment.event] = static_cast<std::uint8_t>(StepStatus::done);
    }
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
                               ErrorType::channel_capid,
                               ErrorType::htr_warning};
  return std::ranges::count(routine, static_cast<ErrorType>(type)) > 0;
}

bool has_error(const CollectionBytes& errors, std::size_t event) {
  const auto types = errors.values<std::uint16_t>("type");
  return !std::all_of(types.begin() + errors.offsets[event], types.begin() + errors.offsets[event + 1], is_routine);
}

}  // namespace

BlockResults compute_block(const JobConfig& config, Engine& engine, const BlockInput& input, Timers& timers,
                           Arena* memory) {
  BlockResults results;
  results.groups = engine.process(input, timers, memory);
  io::HostCollection& events = results.own.emplace_back(io::events_collection(input.headers));
  std::vector<bool> is_given_up(input.headers.size());
  for (const Step& step : config.active_steps()) {
    const std::span<const std::uint8_t> failed = engine.failed_events(step.name);
    events.table.add(std::string(status_prefix) + step.name, statuses(step, input, failed),
                     "0 done, 1 absent, 2 failed");
    for (std::size_t event = 0; event < failed.size(); ++event)
      is_given_up[event] = is_given_up[event] || failed[event] != 0;
  }
  results.events_given_up = std::ranges::count(is_given_up, true);

  const auto found = std::ranges::find(engine.errors(), daq::errors_name, &CollectionBytes::name);
  io::EventErrors daq_errors =
      found == engine.errors().end() ? io::EventErrors(input.headers.size()) : io::error_records(*found);
  for (std::size_t i = 0; i < input.headers.size(); ++i) {
    results.records_from_import += merge(daq_errors[i], input.import_errors[i]);
    const auto has_one = [&](const CollectionBytes& errors) { return has_error(errors, i); };
    if (!input.import_errors[i].empty() || std::ranges::any_of(engine.errors(), has_one)) ++results.events_with_errors;
  }
  std::erase_if(results.groups, [](const CollectionBytes& group) { return group.name == daq::errors_name; });
  if (config.uses(daq::errors_name)) {
    const CollectionBytes merged = results.own.emplace_back(io::errors_collection(daq::errors_name, daq_errors)).view();
    results.groups.push_back(config.skims() ? merged : config.kept_columns_of(merged));
  }

  if (config.skims()) {
    const std::span<const std::uint8_t> selected = engine.skim(input.headers.size(), results.groups, timers);
    if (!config.selections.empty()) {
      events.table.add(selected_column, std::vector(selected.begin(), selected.end()));
      results.events_selected = std::ranges::count(selected, 1);
    }
  }
  results.groups.insert(results.groups.begin(), events.view());
  return results;
}

void check_columns(const JobConfig& config, const Tuning& tuning) {
  Engine engine(config, tuning);
  Arena pinned(Memory::pinned);
  Timers unused;
  compute_block(config, engine, empty_block(pinned), unused);
}

}  // namespace fedreco
