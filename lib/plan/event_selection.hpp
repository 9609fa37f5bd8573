#pragma once

#include <functional>
#include <limits>

#include "io/store/event_pick.hpp"
#include "io/store/lumi_mask.hpp"
#include "io/store/sections.hpp"

namespace fedreco {

/// The value of `most_events` that sets no limit.
inline constexpr std::size_t all_events = std::numeric_limits<std::size_t>::max();

/// Chooses events by their ids.
struct EventFilter {
  /// As an output records it. An empty text stands for no mask or no pick.
  struct Text {
    std::string lumi_mask;
    std::string pick;

    /// One phrase for each difference.
    [[nodiscard]] std::vector<std::string> changes(const Text& earlier) const;
    auto operator<=>(const Text&) const = default;
  };

  std::optional<io::LumiMask> lumi_mask;
  std::optional<io::EventPick> pick;

  /// Throws InputError.
  static EventFilter of(const Text& text);
  [[nodiscard]] Text text() const { return {lumi_mask ? lumi_mask->to_json() : "", pick ? pick->text() : ""}; }
  [[nodiscard]] bool passes(const io::EventId& id) const {
    return (!lumi_mask || lumi_mask->holds(id.at)) && (!pick || pick->holds(id));
  }
};

/// What a filter and --max-events select from one file.
struct EventSelection {
  std::size_t events_taken = 0;
  io::Sections sections;           ///< The lumi sections of all events in the file.
  io::Sections sections_left_out;  ///< The lumi sections that have an event that is not taken.
  bool is_cut = false;             ///< Whether `most_events` left out an event that passes the filter.
};

/// Calls `take(index, header)` for each of the first `most_events` events that pass the filter.
EventSelection select_events(const io::EventList& file, const EventFilter& filter, std::size_t most_events,
                             const std::function<void(std::size_t, const daq::EventHeader&)>& take);

}  // namespace fedreco
