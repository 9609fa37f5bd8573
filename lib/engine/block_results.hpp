#pragma once

#include <deque>

#include "engine/engine.hpp"
#include "io/store/event_columns.hpp"

namespace fedreco {

/// The status of a step in an event, in the column events/status_STEP.
enum class StepStatus : std::uint8_t { done = 0, absent = 1, failed = 2 };
inline constexpr std::string_view status_prefix = "status_";

/// The output's groups for some events. Their columns are in the engine, until its next block, or in `own`.
struct BlockResults {
  std::vector<CollectionBytes> groups;
  std::deque<io::HostCollection> own;
  std::size_t events_with_errors = 0;
  std::size_t events_given_up = 0;
  std::int64_t records_from_import = 0;
};

/// The engine's collections, the events with their statuses, and import's error records.
BlockResults compute_block(const JobConfig& config, Engine& engine, const BlockInput& input,
                           const io::EventErrors& import_errors, Timers& timers);

}  // namespace fedreco
