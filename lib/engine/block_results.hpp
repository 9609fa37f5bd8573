#pragma once

#include <deque>

#include "engine/engine.hpp"
#include "io/store/event_columns.hpp"

namespace fedreco {

/// The status of a step in an event, in the column events/status_STEP.
enum class StepStatus : std::uint8_t { done = 0, absent = 1, failed = 2 };
inline constexpr std::string_view status_prefix = "status_";
/// A column of the events, which only the output of a job with a selection has.
inline const std::string selected_column = "selected";

/// The output's groups for some events. Their columns are in `own`, or where Engine::process has put them.
struct BlockResults {
  std::vector<CollectionBytes> groups;
  std::deque<io::HostCollection> own;
  std::size_t events_with_errors = 0;
  std::size_t events_given_up = 0;
  std::size_t events_selected = 0;  ///< 0 if the job has no selection.
  std::int64_t records_from_import = 0;
};

/// The engine's collections, the events with their statuses, and import's error records.
BlockResults compute_block(const JobConfig& config, Engine& engine, const BlockInput& input, Timers& timers,
                           Arena* memory = nullptr);

/// Throws InputError if the job names a column that its collection does not have.
void check_columns(const JobConfig& config, const Tuning& tuning);

}  // namespace fedreco
