#pragma once

#include "io/store/event_ids.hpp"
#include "plan/event_selection.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

/// The lumi sections of a file, and where the events that a job takes lie in them. It needs no
/// conditions.
struct LumiScan : EventSelection {
  std::vector<io::SectionRange> taken;
  /// The first and the last time of the events taken, for each lumi section.
  std::vector<ConditionsPoint> conditions_points;

  static LumiScan of(const io::EventList& file, const EventFilter& filter = {}, std::size_t most_events = all_events);
};

}  // namespace fedreco
