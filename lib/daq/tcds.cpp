#include "daq/tcds.hpp"

#include <algorithm>

#include "daq/crc16.hpp"
#include "daq/detectors.hpp"
#include "daq/faults.hpp"

namespace fedreco::daq {
namespace {

// Byte offsets from the FED header, in record version 1.
constexpr std::size_t version_at = 36;
constexpr std::size_t run_at = 40;
constexpr std::size_t lumi_at = 68;
constexpr std::size_t crossing_at = 80;  // 16 bits, then 48 of orbit
constexpr std::size_t event_at = 96;
constexpr std::size_t time_at = 360;
constexpr std::size_t needed_bytes = time_at + 8 + word_bytes;

bool can_be_trusted(Bytes record) {
  if (record.size() < needed_bytes || record.size() % word_bytes != 0) return false;
  const auto words = values_in<std::uint64_t>(record);
  return FedTrailer{words.back()}.crc() == crc16::of_fragment(words) && load<std::uint32_t>(record, version_at) == 1;
}

}  // namespace

void apply_tcds_record(RawEvent& event) {
  const auto is_record = [](const RawFragment& fragment) {
    return fragment.fed == tcds_fed && !fragment.bytes.empty();
  };
  const auto found = std::ranges::find_if(event.fragments, is_record);
  if (found == event.fragments.end()) return;
  const Bytes record = found->bytes;
  if (std::ranges::count_if(event.fragments, is_record) > 1 || !can_be_trusted(record)) {
    event.errors.push_back({tcds_fed, ErrorType::bad_tcds_record, no_detid, static_cast<std::uint32_t>(record.size())});
    return;
  }
  EventHeader& header = event.header;
  header.run = load<std::uint32_t>(record, run_at);
  header.lumi = load<std::uint32_t>(record, lumi_at);
  header.event = load<std::uint64_t>(record, event_at);
  header.time = load<std::uint64_t>(record, time_at);
  header.bx = load<std::uint16_t>(record, crossing_at);
  header.orbit = static_cast<std::int64_t>(load<std::uint64_t>(record, crossing_at) >> 16U);
}

}  // namespace fedreco::daq
