#pragma once

// What can be wrong with a fragment of any detector, and the records that say so.

#include <cstdint>

#include "core/error_record.hpp"
#include "daq/framing.hpp"

namespace fedreco::daq {

/// The collection of the records that belong to no detector.
inline constexpr const char* errors_name = "daq/errors";

/// A set of error types.
struct Faults {
  std::uint64_t bits = 0;

  constexpr void add_if(bool condition, ErrorType type) {
    bits |= static_cast<std::uint64_t>(condition) << static_cast<unsigned>(type);
  }
  [[nodiscard]] constexpr bool has(ErrorType type) const { return (bits >> static_cast<unsigned>(type) & 1U) != 0; }

  /// Whether the payload must be skipped. With any other fault it is still decoded.
  [[nodiscard]] constexpr bool forbid_decoding() const {
    return has(ErrorType::malformed_fragment) || has(ErrorType::repeated_fed) || has(ErrorType::upstream_crc);
  }
};

/// Whether that many bytes can be a header, whole words and a trailer.
constexpr bool is_whole(std::uint32_t size) { return size >= smallest_fragment_bytes && size % word_bytes == 0; }

/// A fragment's header and trailer. Both are zero unless the fragment is whole.
struct Frame {
  std::uint16_t fed;
  std::uint32_t size;
  FedHeader header;
  FedTrailer trailer;
};

/// Faults in length, markers and id. An empty fragment has none.
constexpr Faults framing_faults(const Frame& frame) {
  Faults faults;
  if (!is_whole(frame.size)) {
    faults.add_if(frame.size != 0, ErrorType::malformed_fragment);
    return faults;
  }
  faults.add_if(!frame.header.has_marker(), ErrorType::header_marker);
  faults.add_if(frame.header.fed() != frame.fed, ErrorType::header_fed_id);
  faults.add_if(!frame.trailer.has_marker(), ErrorType::trailer_marker);
  faults.add_if(frame.trailer.length() != frame.size / word_bytes, ErrorType::trailer_length);
  return faults;
}

/// The records that come before those of the payload.
template <class Record>
constexpr void for_each_header_record(const Frame& frame, Faults faults, Record record) {
  const auto report = [&](ErrorType type, std::uint64_t word) {
    if (faults.has(type)) record(ErrorRecord{frame.fed, type, no_detid, static_cast<std::uint32_t>(word)});
  };
  report(ErrorType::malformed_fragment, frame.size);
  report(ErrorType::repeated_fed, frame.header.word);
  report(ErrorType::header_marker, frame.header.word >> 32U);
  report(ErrorType::header_fed_id, frame.header.word);
  report(ErrorType::trigger_counter_mismatch, frame.header.word >> 32U);
}

/// The records that come after those of the payload.
template <class Record>
constexpr void for_each_trailer_record(const Frame& frame, Faults faults, Record record) {
  const auto report = [&](ErrorType type) {
    if (faults.has(type)) record(ErrorRecord{frame.fed, type, no_detid, bit_field(frame.trailer.word, 0, 32)});
  };
  report(ErrorType::trailer_marker);
  report(ErrorType::trailer_length);
  report(ErrorType::upstream_crc);
  report(ErrorType::link_damage);
  report(ErrorType::crc_mismatch);
}

}  // namespace fedreco::daq
