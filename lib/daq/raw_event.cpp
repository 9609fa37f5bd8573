#include "daq/raw_event.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "daq/crc16.hpp"

namespace fedreco::daq {

RawFragment make_fragment(std::uint16_t fed, const EventHeader& event, std::span<const std::uint32_t> payload,
                          bool has_more_headers) {
  std::vector<std::uint64_t> words(2 + (payload.size() + 1) / 2);
  words.front() = FedHeader::physics(fed, event.event, static_cast<std::uint64_t>(std::max(event.bx, 0))).word;
  if (has_more_headers) words.front() |= FedHeader::more_headers_bit;
  std::ranges::copy(std::as_bytes(payload), reinterpret_cast<std::byte*>(&words[1]));
  words.back() = FedTrailer::without_crc(words.size()).word;
  words.back() |= std::uint64_t{crc16::of_fragment(words)} << 16U;
  const Bytes bytes = bytes_of(words);
  return {fed, {bytes.begin(), bytes.end()}};
}

Frame RawFragment::frame() const {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  if (!is_whole(size)) return {fed, size, {}, {}};
  return {fed, size, {load<std::uint64_t>(bytes, 0)}, {load<std::uint64_t>(bytes, size - word_bytes)}};
}

std::optional<std::string> exceeded_limit(const RawEvent& event, std::size_t index) {
  if (event.fragments.size() > event_fragments_limit)
    return fmt::format("the event at index {} has more than the limit of {} fragments", index, event_fragments_limit);
  for (const RawFragment& fragment : event.fragments) {
    if (fragment.fed == no_fed || fragment.bytes.size() <= fragment_bytes_limit) continue;
    return fmt::format("the event at index {} has {} bytes in FED {}, over the limit of {} MiB", index,
                       fragment.bytes.size(), fragment.fed, fragment_bytes_limit >> 20U);
  }
  return std::nullopt;
}

void record_framing_faults(RawEvent& event) {
  std::bitset<fed_id_count> seen;
  for (const RawFragment& fragment : event.fragments) {
    if (fragment.fed == no_fed || fragment.bytes.empty()) continue;
    const Frame frame = fragment.frame();
    Faults faults = framing_faults(frame);
    faults.add_if(seen.test(fragment.fed), ErrorType::repeated_fed);
    seen.set(fragment.fed);
    const auto record = [&](const ErrorRecord& error) { event.errors.push_back(error); };
    for_each_header_record(frame, faults, record);
    for_each_trailer_record(frame, faults, record);
  }
}

}  // namespace fedreco::daq
