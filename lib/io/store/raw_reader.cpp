#include "io/store/raw_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "daq/fragment_list.hpp"
#include "io/store/format.hpp"
#include "io/store/raw_writer.hpp"

namespace fedreco::io {
namespace {

h5::File open_raw(const std::filesystem::path& path) {
  h5::File file = h5::File::open(path);
  expect_format(file, raw_format);
  return file;
}

}  // namespace

RawReader::RawReader(const std::filesystem::path& path) : file_(open_raw(path)), root_(file_.file().attributes("/")) {}

bool RawReader::made_by_simulate() const { return h5::find_attribute<std::string>(root_, "origin") == "simulate"; }

std::string RawReader::content_id() const { return h5::find_attribute<std::string>(root_, "content_id").value_or(""); }

Lineage RawReader::lineage() const { return Lineage::of_attributes(root_, file_.file().path()); }

EventErrors RawReader::import_errors(EventRange range) const {
  return read_errors(file_.collection(daq::errors_name), range);
}

std::vector<std::int64_t> RawReader::byte_offsets(daq::Detector detector, EventRange range) const {
  constexpr std::size_t most_with_padding = daq::event_bytes_limit + daq::event_fragments_limit * daq::word_bytes;
  const CollectionReader& data = file_.collection(data_group(detector));
  std::vector<std::int64_t> offsets = data.offsets(range);
  for (std::size_t event = 0; event < range.count; ++event) {
    if (static_cast<std::size_t>(offsets[event + 1] - offsets[event]) <= most_with_padding) continue;
    data.fail(fmt::format("the event at index {} is larger than the limit of {} MiB", range.first + event,
                          daq::event_bytes_limit >> 20U));
  }
  return offsets;
}

std::vector<std::int64_t> RawReader::bytes_to_read(const Detectors& detectors, EventRange range) const {
  std::vector<std::int64_t> bytes(range.count);
  const auto add = [&](daq::Detector group) {
    const std::vector<std::int64_t> offsets = byte_offsets(group, range);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] += offsets[i + 1] - offsets[i];
  };
  std::ranges::for_each(detectors, add);
  if (detectors.contains(daq::Detector::pixel) && needs_regrouping(daq::Detector::pixel, range))
    add(daq::Detector::other);
  return bytes;
}

bool RawReader::has_bytes(daq::Detector detector, EventRange range) const {
  const auto has_stored = [&](daq::Detector group) {
    return byte_offsets(group, {range.first, 0}) != byte_offsets(group, {range.end(), 0});
  };
  if (has_stored(detector)) return true;
  if (detector != daq::Detector::pixel || !has_stored(daq::Detector::other)) return false;
  const auto has_any_bytes = [](const daq::RawEvent& event) {
    return std::ranges::any_of(event.fragments, [](const daq::RawFragment& one) { return !one.bytes.empty(); });
  };
  // The first event is nearly always enough, so the steps start small.
  constexpr std::size_t largest_step = 64;
  for (EventRange some{range.first, 1}; some.first < range.end();) {
    if (needs_regrouping(detector, some) && std::ranges::any_of(regrouped(detector, some), has_any_bytes)) return true;
    some = {some.end(), std::min({2 * some.count, largest_step, range.end() - some.end()})};
  }
  return false;
}

RawReader::Index RawReader::read_index(daq::Detector detector, EventRange range) const {
  const CollectionReader& list = file_.collection(fragments_group(detector));
  const std::vector<std::int64_t> rows = list.offsets(range);
  const std::vector<std::int64_t> bytes = byte_offsets(detector, range);
  const auto refuse = [&](std::size_t event, std::string_view cause) {
    list.fail(fmt::format("the event at index {} {}", range.first + event, cause));
  };
  for (std::size_t event = 0; event < range.count; ++event) {
    if (static_cast<std::size_t>(rows[event + 1] - rows[event]) > daq::event_fragments_limit) {
      refuse(event, fmt::format("has more than the limit of {} fragments", daq::event_fragments_limit));
    }
  }
  const auto feds = list.read<std::uint16_t>("fed", rows.front(), rows.back());
  const auto sizes = list.read<std::uint32_t>("size", rows.front(), rows.back());

  Index index{{}, {0}, static_cast<std::size_t>(bytes.front()), 0};
  index.fragments.reserve(feds.size());
  for (std::uint32_t event = 0; event < range.count; ++event) {
    const std::size_t first = index.offsets.back();
    index.offsets.push_back(static_cast<std::uint32_t>(rows[event + 1] - rows.front()));
    for (std::size_t i = first; i < index.offsets.back(); ++i) {
      if (i > first && feds[i] < feds[i - 1]) refuse(event, "has its FED ids out of order");
      if (sizes[i] > (feds[i] == no_fed ? daq::event_bytes_limit : daq::fragment_bytes_limit)) {
        refuse(event, fmt::format("has a fragment over the limit of {} MiB", daq::fragment_bytes_limit >> 20U));
      }
      index.fragments.push_back({static_cast<std::uint32_t>(index.bytes / daq::word_bytes), sizes[i], event, feds[i]});
      index.bytes += round_up(sizes[i], daq::word_bytes);
    }
    if (index.bytes != static_cast<std::size_t>(bytes[event + 1] - bytes.front())) {
      refuse(event, "has fragment sizes that do not add up to its bytes");
    }
  }
  return index;
}

daq::FedIds RawReader::feds(daq::Detector detector, EventRange range) const {
  daq::FedIds ids;
  if (needs_regrouping(detector, range)) {
    for (const daq::RawEvent& event : regrouped(detector, range)) {
      for (const daq::RawFragment& fragment : event.fragments) ids.insert(fragment.fed);
    }
  } else {
    for (const daq::Fragment& fragment : read_index(detector, range).fragments) ids.insert(fragment.fed);
  }
  ids.erase(no_fed);
  return ids;
}

void RawReader::read_bytes(daq::Detector detector, std::size_t first, std::span<std::byte> into) const {
  file_.collection(data_group(detector)).column("bytes", ValueType::of<std::uint8_t>()).read(first, into);
}

daq::FedBlock RawReader::read_block(daq::Detector detector, EventRange range, Arena& pinned) const {
  if (needs_regrouping(detector, range)) {
    const std::vector<daq::RawEvent> events = regrouped(detector, range);
    return daq::FragmentList(events, [](const daq::RawFragment& /*fragment*/) { return true; }).to_block(pinned);
  }
  const Index index = read_index(detector, range);
  const std::span<std::byte> bytes = pinned.take<std::byte>(index.bytes);
  read_bytes(detector, index.first_byte, bytes);
  return {bytes, pinned.copy_of(index.fragments), pinned.copy_of(index.offsets)};
}

RawBlock RawReader::read(const Detectors& detectors, EventRange range, Arena& pinned) const {
  RawBlock block{{}, headers(range), import_errors(range)};
  for (const daq::Detector detector : detectors)
    block.blocks.at(static_cast<std::size_t>(detector)) = read_block(detector, range, pinned);
  return block;
}

void RawReader::read_fragments(daq::Detector detector, std::size_t first, std::span<daq::RawEvent> events) const {
  const Index list = read_index(detector, {first, events.size()});
  std::vector<std::byte> bytes(list.bytes);
  read_bytes(detector, list.first_byte, bytes);
  for (const daq::Fragment& fragment : list.fragments) {
    const Bytes own = Bytes(bytes).subspan(std::size_t{fragment.first_word} * daq::word_bytes, fragment.size);
    events[fragment.event].fragments.push_back({static_cast<std::uint16_t>(fragment.fed), {own.begin(), own.end()}});
  }
}

const daq::FedIds& RawReader::assigned_to_other() const {
  if (assigned_to_other_) return *assigned_to_other_;
  // Another program's raw file need not have a record of an import.
  const Json source = Json::parse(h5::find_attribute<std::string>(root_, "source").value_or(""), nullptr, false);
  const Json::json_pointer list("/settings/assign/other");
  daq::FedIds ids;
  for (const Json& id : source.contains(list) ? source[list] : Json::array()) {
    if (id.is_number_unsigned()) ids.insert(id.get<std::uint32_t>());
  }
  return assigned_to_other_.emplace(std::move(ids));
}

bool RawReader::may_be_misplaced(std::uint32_t fed) const {
  return daq::is_phase0_pixel_fed(fed) && !assigned_to_other().contains(fed);
}

bool RawReader::needs_regrouping(daq::Detector detector, EventRange range) const {
  if (detector != daq::Detector::pixel && detector != daq::Detector::other) return false;
  return std::ranges::any_of(read_index(daq::Detector::other, range).fragments,
                             [&](const daq::Fragment& fragment) { return may_be_misplaced(fragment.fed); });
}

std::vector<daq::RawEvent> RawReader::regrouped(daq::Detector detector, EventRange range) const {
  static const daq::FedAssignment usual;
  std::vector<daq::RawEvent> events(range.count);
  read_fragments(daq::Detector::other, range.first, events);
  for (daq::RawEvent& event : events) {
    std::erase_if(event.fragments, [&](const daq::RawFragment& fragment) {
      const bool is_pixel = may_be_misplaced(fragment.fed) && usual.detector_of(fragment) == daq::Detector::pixel;
      return is_pixel != (detector == daq::Detector::pixel);
    });
  }
  if (detector == daq::Detector::pixel) read_fragments(detector, range.first, events);
  return events;
}

daq::RawEvent RawReader::read_event(std::size_t index) const {
  const EventRange range{index, 1};
  std::multimap<std::uint16_t, daq::RawFragment> by_position;
  for (const daq::Detector detector : daq::detectors) {
    daq::RawEvent own;
    read_fragments(detector, index, {&own, 1});
    const CollectionReader& list = file_.collection(fragments_group(detector));
    const std::vector<std::int64_t> rows = list.offsets(range);
    const auto positions = list.read<std::uint16_t>("position", rows.front(), rows.back());
    for (std::size_t i = 0; i < positions.size(); ++i) by_position.emplace(positions[i], std::move(own.fragments[i]));
  }
  daq::RawEvent event{headers(range).front(), {}, import_errors(range).front()};
  for (auto& [position, fragment] : by_position) event.fragments.push_back(std::move(fragment));
  return event;
}

}  // namespace fedreco::io
