#include "io/foreign/frd.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daq/faults.hpp"
#include "io/file/checksums.hpp"

namespace fedreco::io {
namespace {

constexpr std::string_view magic = "RAW_";
constexpr std::uint16_t oldest_version = 3;
constexpr std::uint16_t newest_version = 6;

struct FileHeader {
  std::uint64_t size = 0;
  std::uint64_t events = 0;
  std::uint64_t event_count_mask = 0;  ///< 0 if the count is unknown.
};

FileHeader read_file_header(const InputFile& file) {
  if (!file.starts_with(magic)) return {};
  const bool first_version = file.starts_with("RAW_0001");
  file.require(0, 8, "the file header");
  if (!first_version && !file.starts_with("RAW_0002")) file.fail("bad file header: its version is not 0001 or 0002");
  const std::vector<std::byte> bytes = file.read(0, first_version ? 24 : 32, "the file header");
  const auto size = load<std::uint16_t>(bytes, 8);
  const auto file_size = load<std::uint64_t>(bytes, bytes.size() - 8);
  if (size < bytes.size()) file.fail(fmt::format("bad file header: it gives its own length as {} bytes", size));
  file.require(0, size, "the file header");
  // A writer fills in the totals when it closes the file.
  if (file_size == 0) return {size};
  if (file_size > file.size()) {
    file.fail(
        fmt::format("the file is truncated: its header promises {} bytes, and it has {}", file_size, file.size()));
  }
  if (file_size < file.size()) {
    file.fail(fmt::format("bad file header: it gives the file's length as {} bytes, not {}", file_size, file.size()));
  }
  if (first_version) return {size, load<std::uint16_t>(bytes, 10), 0xFFFF};
  return {size, load<std::uint32_t>(bytes, 12), 0xFFFFFFFF};
}

std::size_t header_size(std::uint16_t version) { return version == 3 ? 28 : version == 4 ? 32 : 24; }
std::uint32_t checksum(std::uint16_t version, Bytes payload) {
  return version < 5 ? adler32(payload) : crc32c(payload);
}

FrdRecord read_record(const InputFile& file, std::uint64_t offset, const std::string& event) {
  FrdRecord record;
  record.version = file.read_value<std::uint16_t>(offset, "the header of " + event);
  if (record.version < oldest_version || record.version > newest_version) {
    file.fail(fmt::format("{} at byte {} has header version {}; versions {} to {} can be read", event, offset,
                          record.version, oldest_version, newest_version));
  }
  const std::vector<std::byte> bytes = file.read(offset, header_size(record.version), "the header of " + event);
  std::size_t at = 0;
  const auto next = [&] { return load<std::uint32_t>(bytes, at += 4); };
  record.header.simulated = record.version == 6 && (load<std::uint16_t>(bytes, 2) & 1U) != 0;
  record.header.run = next();
  record.header.lumi = next();
  record.header.event = next();
  if (record.version == 4) record.header.event |= std::uint64_t{next()} << 32U;
  record.payload_size = next();
  if (record.version < 5) record.padding = next();
  record.checksum = next();
  record.payload_at = offset + bytes.size();
  return record;
}

std::string event_at(std::size_t index) { return fmt::format("the event at index {}", index); }

}  // namespace

Fit fit_as_frd(const InputFile& file) {
  if (file.starts_with(magic)) return Fit::certain;
  std::uint64_t offset = 0;
  for (int event = 0; event < 16 && offset < file.size(); ++event) {
    if (!file.holds(offset, 4)) return event == 0 ? Fit::no : Fit::truncated;
    const auto first_word = file.read_value<std::uint32_t>(offset, "an event");
    const auto version = static_cast<std::uint16_t>(first_word);
    if (version < oldest_version || version > newest_version || (version < 6 && first_word != version)) return Fit::no;
    if (!file.holds(offset, header_size(version))) return Fit::truncated;
    const FrdRecord record = read_record(file, offset, "an event");
    if (record.end() > file.size() || record.payload_size > daq::event_bytes_limit) return Fit::truncated;
    const std::vector<std::byte> payload = file.read(record.payload_at, record.payload_size, "an event");
    if (!payload.empty() && checksum(version, payload) == record.checksum) return Fit::certain;
    offset = record.end();
  }
  return Fit::whole;
}

void for_each_frd_record(const InputFile& file, const std::function<void(std::size_t, const FrdRecord&)>& visit) {
  const FileHeader header = read_file_header(file);
  std::uint64_t events = 0;
  for (std::uint64_t offset = header.size; offset < file.size(); ++events) {
    const std::string name = event_at(events);
    const FrdRecord record = read_record(file, offset, name);
    if (record.payload_size > daq::event_bytes_limit) {
      file.fail(fmt::format("{} (byte {}) claims {} bytes, over the limit of {} MiB", name, offset, record.payload_size,
                            daq::event_bytes_limit >> 20U));
    }
    file.require(offset, record.end() - offset, name);
    visit(events, record);
    offset = record.end();
  }
  if ((events & header.event_count_mask) != header.events) {
    file.fail(fmt::format("bad file header: it promises {} events, and the file has {}", header.events, events));
  }
}

std::vector<FrdFragment> read_frd_fragments(const InputFile& file, std::size_t index, const FrdRecord& record,
                                            std::vector<std::byte>& payload) {
  payload.resize(record.payload_size);
  file.read(record.payload_at, payload, event_at(index));
  // Only a fragment's trailer holds its length, so the payload is cut from its end backwards.
  std::vector<FrdFragment> fragments;
  Bytes left = payload;
  while (!left.empty() && fragments.size() <= daq::event_fragments_limit) {
    if (!daq::is_whole(static_cast<std::uint32_t>(left.size()))) break;
    const daq::FedTrailer trailer{load<std::uint64_t>(left, left.size() - daq::word_bytes)};
    const std::uint32_t size = trailer.length() * daq::word_bytes;
    if (!trailer.has_marker() || !daq::is_whole(size) || size > left.size()) break;
    const daq::FedHeader header{load<std::uint64_t>(left.last(size), 0)};
    if (!header.has_marker()) break;
    fragments.push_back({header.fed(), left.last(size)});
    left = left.first(left.size() - size);
  }
  if (!left.empty()) fragments.push_back({no_fed, left});
  std::ranges::reverse(fragments);
  return fragments;
}

daq::RawEvent read_frd_event(const InputFile& file, std::size_t index, const FrdRecord& record,
                             std::vector<std::byte>& payload) {
  const std::vector<FrdFragment> fragments = read_frd_fragments(file, index, record, payload);
  daq::RawEvent event{record.header, {}, {}};
  if (checksum(record.version, payload) != record.checksum) {
    event.errors.push_back({no_fed, ErrorType::event_checksum, no_detid, record.checksum});
  }
  event.fragments.reserve(fragments.size());
  for (const auto& [fed, bytes] : fragments) {
    event.fragments.push_back({fed, {bytes.begin(), bytes.end()}});
    if (fed == no_fed)
      event.errors.push_back({no_fed, ErrorType::broken_fed_chain, no_detid, static_cast<std::uint32_t>(bytes.size())});
  }
  return event;
}

void read_frd(const InputFile& file, const EventSink& sink) {
  std::vector<std::byte> payload;
  for_each_frd_record(
      file, [&](std::size_t index, const FrdRecord& record) { sink(read_frd_event(file, index, record, payload)); });
}

FrdWriter::FrdWriter(const Destination& destination) : file_(destination) { file_.write(file_header()); }

std::vector<std::byte> FrdWriter::file_header() const {
  std::vector<std::byte> bytes;
  append_bytes(bytes, bytes_of(std::string_view("RAW_0002")));
  append_value<std::uint16_t>(bytes, 32);
  append_value<std::uint16_t>(bytes, 0);
  for (const std::uint32_t value : {events_, first_.run, first_.lumi}) append_value(bytes, value);
  append_value<std::uint64_t>(bytes, file_.size());
  return bytes;
}

std::vector<std::uint16_t> FrdWriter::append(const daq::RawEvent& event) {
  std::vector<std::uint16_t> left_out;
  std::vector<std::byte> payload;
  for (const daq::RawFragment& fragment : event.fragments) {
    if (fragment.fed != no_fed && daq::framing_faults(fragment.frame()).bits != 0) {
      left_out.push_back(fragment.fed);
    } else {
      append_bytes(payload, fragment.bytes);
    }
  }
  const daq::EventHeader& header = event.header;
  const bool wide = header.event >> 32U != 0;
  const std::uint16_t version = wide ? 4 : newest_version;
  const bool was_bad = std::ranges::count(event.errors, ErrorType::event_checksum, &ErrorRecord::type) > 0;

  std::vector<std::uint32_t> words{version | (!wide && header.simulated ? 1U << 16U : 0U), header.run, header.lumi,
                                   static_cast<std::uint32_t>(header.event)};
  if (wide) words.push_back(static_cast<std::uint32_t>(header.event >> 32U));
  words.push_back(static_cast<std::uint32_t>(payload.size()));
  if (wide) words.push_back(0);
  words.push_back(checksum(version, payload) ^ (was_bad ? 0xFFFFFFFFU : 0U));
  file_.write(bytes_of(words));
  file_.write(payload);
  if (events_++ == 0) first_ = header;
  return left_out;
}

void FrdWriter::publish() {
  file_.overwrite_start(file_header());
  file_.publish();
}

}  // namespace fedreco::io
