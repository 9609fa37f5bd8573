#pragma once

#include "plan/plan.hpp"

namespace fedreco {

/// Consecutive events of one lumi section that have the same conditions.
struct EventGroup {
  io::EventRange events;
  EventKey key;
  /// The first and last event time. An event that lost its time with its TCDS record stays with its neighbours.
  std::optional<TimeSpan> times;
  bool has_event_without_time = false;

  /// The events of a run come from the same FEDs, so a few events are enough to find those FEDs.
  [[nodiscard]] io::EventRange first_few() const { return {events.first, std::min<std::size_t>(events.count, 8)}; }
};

class EventGrouper {
 public:
  explicit EventGrouper(const io::Conditions& conditions);

  /// Adds an event to the last group, or starts a new one. `simulated_era` is set if `simulate` made the event.
  void add(std::size_t index, const daq::EventHeader& header, std::optional<daq::Era> simulated_era);
  [[nodiscard]] const std::vector<EventGroup>& groups() const { return groups_; }

 private:
  std::set<std::uint64_t> changes_;  ///< The times at which entries of the conditions start or end.
  std::vector<EventGroup> groups_;
};

struct TakenEvents : EventSelection {
  std::vector<EventGroup> groups;
  std::uint32_t checksum = 0;  ///< A checksum of the ids and the origin of the events.
};

/// Groups the first `most_events` events that pass the job's filter.
TakenEvents take_events(const Job& job, const io::Conditions& conditions, const io::EventSource& reader,
                        std::size_t most_events);

}  // namespace fedreco
