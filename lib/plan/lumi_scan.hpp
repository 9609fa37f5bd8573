#pragma once

#include "io/store/event_ids.hpp"
#include "plan/event_selection.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

/// The lumi sections of a raw or output file, and where the events that a job takes lie in them. It needs no
/// conditions.
struct LumiScan : EventSelection {
  std::vector<io::SectionRange> taken;
  /// The first and the last time of the events taken, for each lumi section.
  std::vector<ConditionsPoint> conditions_points;

  /// `mask` is golden JSON, or empty for no mask.
  static LumiScan of(const io::EventFileReader& file, const std::string& mask = "",
                     std::size_t most_events = all_events);
};

}  // namespace fedreco
