#pragma once

#include <limits>

#include "io/store/event_ids.hpp"
#include "io/store/sections.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

/// The lumi sections of a raw or output file, and of the events that a job takes of it.
struct LumiScan {
  std::vector<io::SectionRange> taken;
  std::vector<ConditionsPoint> conditions_points;
  io::Sections sections;
  io::Sections sections_left_out;
  std::size_t events_taken = 0;

  /// It takes the first `most` events within the mask, which is in JSON or empty.
  static LumiScan of(const io::EventFileReader& file, const std::string& mask = "",
                     std::size_t most = std::numeric_limits<std::size_t>::max());
};

}  // namespace fedreco
