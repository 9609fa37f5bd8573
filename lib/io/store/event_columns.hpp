#pragma once

// Converts event headers and error records between structs on the host and the columns that files hold.

#include <vector>

#include "core/table.hpp"
#include "daq/raw_event.hpp"
#include "io/store/event_file_reader.hpp"

namespace fedreco::io {

/// A collection that owns its columns.
struct HostCollection {
  std::string name;
  std::vector<std::int64_t> offsets;
  Table table;

  [[nodiscard]] CollectionBytes view() const;
};

/// The records of each event of a range.
using EventErrors = std::vector<std::vector<ErrorRecord>>;

HostCollection events_collection(std::span<const daq::EventHeader> headers);

HostCollection errors_collection(std::string name, const EventErrors& errors);
/// The collection's columns must be in host memory.
EventErrors error_records(const CollectionBytes& errors);
EventErrors read_errors(const CollectionReader& errors, EventRange range);

}  // namespace fedreco::io
