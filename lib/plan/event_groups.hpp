#pragma once

#include "io/store/raw_reader.hpp"
#include "plan/event_selection.hpp"
#include "plan/plan.hpp"

namespace fedreco {

/// Consecutive events of one lumi section that have the same conditions.
struct EventGroup {
  io::EventRange events;
  EventKey key;
  /// The first and last event time. An event that lost its time with its TCDS record stays with its neighbours.
  std::optional<TimeSpan> times;
};

struct TakenEvents : EventSelection {
  std::vector<EventGroup> groups;
  std::uint32_t checksum = 0;  ///< A checksum of the ids and the origin of the events.
};

/// Groups the first `most_events` events that pass the lumi mask.
TakenEvents take_events(const Job& job, const io::Conditions& conditions, const io::RawReader& reader,
                        std::size_t most_events);

}  // namespace fedreco
