#pragma once

#include <functional>
#include <limits>

#include "daq/raw_event.hpp"
#include "io/store/event_file_reader.hpp"
#include "io/store/lumi_mask.hpp"
#include "io/store/sections.hpp"

namespace fedreco {

/// The value of `most_events` that sets no limit.
inline constexpr std::size_t all_events = std::numeric_limits<std::size_t>::max();

/// What a lumi mask and --max-events select from one file.
struct EventSelection {
  std::size_t events_taken = 0;
  io::Sections sections;           ///< The lumi sections of all events in the file.
  io::Sections sections_left_out;  ///< The lumi sections that have an event that is not taken.
  bool is_cut = false;             ///< Whether `most_events` left out an event that passes the mask.
};

/// Calls `take(index, header)` for each of the first `most_events` events that pass the mask.
EventSelection select_events(const io::EventFileReader& file, const std::optional<io::LumiMask>& mask,
                             std::size_t most_events,
                             const std::function<void(std::size_t, const daq::EventHeader&)>& take);

}  // namespace fedreco
