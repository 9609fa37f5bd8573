#include "io/store/raw_writer.hpp"

#include <algorithm>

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
  std::vector<std::int64_t> fragment_offsets{0};
  std::vector<std::int64_t> byte_offsets{0};
  std::vector<std::uint16_t> feds;
  std::vector<std::uint16_t> positions;
  std::vector<std::uint32_t> sizes;
  std::vector<std::byte> bytes;
  for (const daq::RawEvent& event : events) {
    std::vector<std::uint16_t> own;
    for (std::size_t i = 0; i < event.fragments.size(); ++i) {
      if (assignment_.detector_of(event.fragments[i].fed) == detector) own.push_back(static_cast<std::uint16_t>(i));
    }
    std::ranges::stable_sort(own, {}, [&](std::uint16_t i) { return event.fragments[i].fed; });
    for (const std::uint16_t position : own) {
      const daq::RawFragment& fragment = event.fragments[position];
      feds.push_back(fragment.fed);
      positions.push_back(position);
      sizes.push_back(static_cast<std::uint32_t>(fragment.bytes.size()));
      append_bytes(bytes, fragment.bytes);
      bytes.resize(round_up<std::size_t>(bytes.size(), daq::word_bytes));
    }
    fragment_offsets.push_back(static_cast<std::int64_t>(feds.size()));
    byte_offsets.push_back(static_cast<std::int64_t>(bytes.size()));
  }
  writer_.append(
      {fragments_group(detector),
       fragment_offsets,
       {column_bytes("fed", feds), column_bytes("position", positions), column_bytes("size", sizes, "bytes")}});
  writer_.append({data_group(detector), byte_offsets, {column_bytes("bytes", values_in<std::uint8_t>(bytes))}});
}

void RawWriter::publish(const std::string& origin, const std::string& source, const std::optional<Lineage>& lineage) {
  h5::Attributes root = format_attributes(raw_format);
  root.insert({{"origin", origin}, {"source", source}, {"content_id", id_.text()}});
  if (lineage) root["ledger"] = to_text(lineage->to_json());
  writer_.publish(root);
}

}  // namespace fedreco::io
