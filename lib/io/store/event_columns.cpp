#include "io/store/event_columns.hpp"

#include <algorithm>

namespace fedreco::io {
namespace {

template <class Visit>
void for_each_header_column(Visit visit) {
  using daq::EventHeader;
  visit("run", "", &EventHeader::run, std::uint32_t{});
  visit("lumi", "", &EventHeader::lumi, std::uint32_t{});
  visit("event", "", &EventHeader::event, std::uint64_t{});
  visit("time", "seconds since 1970 << 32 | microseconds", &EventHeader::time, std::uint64_t{});
  visit("bx", "", &EventHeader::bx, std::int32_t{});
  visit("orbit", "", &EventHeader::orbit, std::int64_t{});
  visit("simulated", "", &EventHeader::simulated, std::uint8_t{});
}

template <class Visit>
void for_each_error_column(Visit visit) {
  visit("fed", "", &ErrorRecord::fed, std::uint16_t{});
  visit("type", "", &ErrorRecord::type, std::uint16_t{});
  visit("detid", "", &ErrorRecord::detid, std::uint32_t{});
  visit("word", "", &ErrorRecord::word, std::uint32_t{});
}

/// `read(name, stored)` gives a column's values for the rows that the offsets span.
template <class Read>
EventErrors records_from(std::span<const std::int64_t> offsets, Read read) {
  std::vector<ErrorRecord> rows(static_cast<std::size_t>(offsets.back() - offsets.front()));
  for_each_error_column([&](const char* name, const char* /*unit*/, auto member, auto stored) {
    set_members(std::span(rows), member, read(name, stored));
  });
  EventErrors errors;
  for (std::size_t event = 0; event + 1 < offsets.size(); ++event) {
    errors.emplace_back(rows.begin() + (offsets[event] - offsets.front()),
                        rows.begin() + (offsets[event + 1] - offsets.front()));
  }
  return errors;
}

}  // namespace

CollectionBytes HostCollection::view() const {
  CollectionBytes collection{name, offsets, {}};
  for (const Table::Column& column : table.columns()) collection.columns.push_back({column.info, column.bytes});
  return collection;
}

HostCollection events_collection(std::span<const daq::EventHeader> headers) {
  HostCollection events{events_group, {}, {}};
  for_each_header_column([&](const char* name, const char* unit, auto member, auto stored) {
    events.table.add(name, members_of<decltype(stored)>(headers, member), unit);
  });
  return events;
}

std::vector<daq::EventHeader> EventFileReader::headers(EventRange range) const {
  const CollectionReader& events = collection(events_group);
  std::vector<daq::EventHeader> headers(range.count);
  for_each_header_column([&](const char* name, const char* /*unit*/, auto member, auto stored) {
    set_members(std::span(headers), member, events.read<decltype(stored)>(name, range.first, range.end()));
  });
  return headers;
}

HostCollection errors_collection(std::string name, const EventErrors& errors) {
  HostCollection collection{std::move(name), {0}, {}};
  std::vector<ErrorRecord> rows;
  for (const std::vector<ErrorRecord>& records : errors) {
    rows.insert(rows.end(), records.begin(), records.end());
    collection.offsets.push_back(static_cast<std::int64_t>(rows.size()));
  }
  for_each_error_column([&](const char* column, const char* unit, auto member, auto stored) {
    collection.table.add(column, members_of<decltype(stored)>(rows, member), unit);
  });
  return collection;
}

EventErrors error_records(const CollectionBytes& errors) {
  return records_from(errors.offsets,
                      [&](const char* name, auto stored) { return errors.values<decltype(stored)>(name); });
}

EventErrors read_errors(const CollectionReader& errors, EventRange range) {
  const std::vector<std::int64_t> offsets = errors.offsets(range);
  // There is at most one record per word of payload.
  if (static_cast<std::size_t>(offsets.back() - offsets.front()) > range.count * daq::event_bytes_limit) {
    errors.fail("it has more rows than its events could give");
  }
  return records_from(offsets, [&](const char* name, auto stored) {
    return errors.read<decltype(stored)>(name, offsets.front(), offsets.back());
  });
}

}  // namespace fedreco::io
