#pragma once

// The run, lumi section and number of the events in a file.

#include <functional>
#include <optional>

#include "io/store/event_file_reader.hpp"
#include "io/store/validity.hpp"

namespace fedreco::io {

struct EventId {
  RunLumi at;
  std::uint64_t event = 0;

  static EventId of(const daq::EventHeader& header) { return {{header.run, header.lumi}, header.event}; }
  /// As in 1:2:3.
  [[nodiscard]] std::string text() const;
  auto operator<=>(const EventId&) const = default;
};

/// Calls `visit(index, id)` for each event of the range.
void for_each_id(const EventList& file, EventRange range,
                 const std::function<void(std::size_t, const EventId&)>& visit);

/// Consecutive events of one lumi section.
struct SectionRange {
  RunLumi at;
  EventRange events;
};

/// Adds an event to the last range, or starts a new one.
void extend(std::vector<SectionRange>& ranges, std::size_t index, RunLumi at);
std::vector<SectionRange> section_ranges(const EventList& file);

/// Some or all of the events of a file.
struct FileSections {
  std::filesystem::path path;
  std::vector<SectionRange> ranges;
};

struct Duplicates {
  std::size_t count = 0;  ///< The number of events that repeat the id of an earlier event.
  EventId example;
  std::size_t first_file = 0;
  std::size_t second_file = 0;

  void add(const Duplicates& more);
  [[nodiscard]] std::optional<std::string> warning(std::span<const FileSections> files) const;
};

using OpenEvents = std::function<std::unique_ptr<EventList>(const std::filesystem::path&)>;
/// Opens a raw or output file.
std::unique_ptr<EventList> open_event_file(const std::filesystem::path& path);

/// Goes through the lumi sections in batches, so that the memory is bounded. Several callers may take a share each.
Duplicates find_duplicates(std::span<const FileSections> files, const OpenEvents& open, std::size_t share = 0,
                           std::size_t shares = 1);

}  // namespace fedreco::io
