#pragma once

#include "io/store/raw_reader.hpp"
#include "plan/plan.hpp"

namespace fedreco {

/// Consecutive events of one lumi section that have the same conditions.
struct EventGroup {
  io::EventRange events;
  EventKey key;
  /// Of those that have a time. One that has lost it with its TCDS record stays with its neighbours.
  std::optional<TimeSpan> times;
};

struct TakenEvents {
  std::vector<EventGroup> groups;
  std::size_t count = 0;
  std::uint32_t checksum = 0;  ///< Of their ids and origin.
  io::Sections sections{};     ///< Of all the file's events.
  io::Sections sections_left_out{};
  bool is_cut = false;  ///< More events are within the mask.
};

/// The first `most_events` within the lumi mask.
TakenEvents take_events(const Job& job, const io::Conditions& conditions, const io::RawReader& reader,
                        std::size_t most_events);

}  // namespace fedreco
