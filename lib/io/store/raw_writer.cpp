#include "io/store/raw_writer.hpp"

#include <algorithm>

#include "daq/fragment_list.hpp"
#include "io/store/event_columns.hpp"
#include "io/store/format.hpp"

namespace fedreco::io {

std::string fragments_group(daq::Detector detector) { return std::string(daq::name(detector)) + "/fragments"; }
std::string data_group(daq::Detector detector) { return std::string(daq::name(detector)) + "/data"; }

RawWriter::RawWriter(const Destination& destination, const daq::FedAssignment& assignment, int deflate_level)
    : assignment_(assignment), writer_(destination, deflate_level) {
  writer_.identify_in(id_);
  append_events({});
}

void RawWriter::append_events(std::span<const daq::RawEvent> events) {
  EventErrors errors = members_of<std::vector<ErrorRecord>>(events, &daq::RawEvent::errors);
  for (std::vector<ErrorRecord>& records : errors) std::ranges::stable_sort(records, {}, &ErrorRecord::fed);
  writer_.append(events_collection(members_of<daq::EventHeader>(events, &daq::RawEvent::header)).view());
  writer_.append(errors_collection(daq::errors_name, errors).view());
  for (const daq::Detector detector : daq::detectors) append_fragments(detector, events);
}

void RawWriter::append_fragments(daq::Detector detector, std::span<const daq::RawEvent> events) {
  const daq::FragmentList list(events, assignment_, detector);
  const std::vector<std::int64_t> fragment_offsets(list.offsets.begin(), list.offsets.end());
  const auto feds = members_of<std::uint16_t>(list.fragments, &daq::Fragment::fed);
  const auto sizes = members_of<std::uint32_t>(list.fragments, &daq::Fragment::size);
  std::vector<std::byte> bytes(list.byte_offsets.back());
  list.copy_bytes(bytes);
  writer_.append(
      {fragments_group(detector),
       fragment_offsets,
       {column_bytes("fed", feds), column_bytes("position", list.positions), column_bytes("size", sizes, "bytes")}});
  writer_.append({data_group(detector), list.byte_offsets, {column_bytes("bytes", values_in<std::uint8_t>(bytes))}});
}

void RawWriter::publish(const std::string& origin, const std::string& source, const std::optional<Lineage>& lineage) {
  h5::Attributes root = format_attributes(raw_format);
  root.insert({{"origin", origin}, {"source", source}, {"content_id", id_.text()}});
  if (lineage) root["ledger"] = to_text(lineage->to_json());
  writer_.publish(root);
}

}  // namespace fedreco::io
