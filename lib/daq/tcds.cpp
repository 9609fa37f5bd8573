#include "daq/tcds.hpp"

#include <algorithm>

#include "daq/crc16.hpp"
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

/// Any id that is reserved for the TCDS may carry the record. In those that CMS has used, a fragment must be one.
bool is_record(const RawFragment& fragment) {
  if (!may_be_tcds_fed(fragment.fed) || fragment.bytes.empty()) return false;
  return fragment.fed == 1024 || fragment.fed == 1025 || fragment.fed == 1050 || can_be_trusted(fragment.bytes);
}

}  // namespace

void apply_tcds_record(RawEvent& event, bool is_from_edm) {
  const auto found = std::ranges::find_if(event.fragments, is_record);
  if (found == event.fragments.end()) return;
  const Bytes record = found->bytes;
  if (std::ranges::count_if(event.fragments, is_record) > 1 || !can_be_trusted(record)) {
    event.errors.push_back(
        {found->fed, ErrorType::bad_tcds_record, no_detid, static_cast<std::uint32_t>(record.size())});
    return;
  }
  EventHeader& header = event.header;
  if (!is_from_edm) {
    header.run = load<std::uint32_t>(record, run_at);
    header.lumi = load<std::uint32_t>(record, lumi_at);
  }
  // Without a GPS signal the seconds are 0.
  const auto time = load<std::uint64_t>(record, time_at);
  if (header.time == 0 && time >> 32U != 0) header.time = time;
  header.event = load<std::uint64_t>(record, event_at);
  header.bx = load<std::uint16_t>(record, crossing_at);
  header.orbit = static_cast<std::int64_t>(load<std::uint64_t>(record, crossing_at) >> 16U);
}

}  // namespace fedreco::daq
