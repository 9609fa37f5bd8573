#pragma once

#include "io/store/event_ids.hpp"

namespace fedreco::io {

/// The events that --pick names.
class EventPick {
 public:
  /// Each argument is a list RUN:LUMI:EVENT,... or @FILE. Returns nothing if there is no argument. Throws InputError.
  static std::optional<EventPick> of_arguments(const std::vector<std::string>& arguments);
  /// The files that such arguments name.
  static std::vector<std::filesystem::path> files_among(const std::vector<std::string>& arguments);
  /// Reads what `text` gives. Returns nothing for an empty text.
  static std::optional<EventPick> of_text(std::string_view text);

  [[nodiscard]] bool holds(const EventId& id) const;
  /// Equal sets give equal text.
  [[nodiscard]] std::string text() const;
  /// The picked events that the file has.
  [[nodiscard]] std::vector<EventId> found_in(const EventList& file) const;
  /// The picked events that are not among those.
  [[nodiscard]] std::vector<std::string> missing_from(std::vector<EventId> found) const;

 private:
  explicit EventPick(std::vector<EventId> ids);

  std::vector<EventId> ids_;  ///< Sorted, and each only once.
};

}  // namespace fedreco::io
