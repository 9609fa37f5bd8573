#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "daq/faults.hpp"

namespace fedreco::daq {

// Far above real data: a full-readout ECAL event is 1.9 MB.
inline constexpr std::size_t fragment_bytes_limit = std::size_t{8} << 20U;
inline constexpr std::size_t event_bytes_limit = std::size_t{32} << 20U;
inline constexpr std::size_t event_fragments_limit = 8192;

struct EventHeader {
  std::uint32_t run = 0;
  std::uint32_t lumi = 0;
  std::uint64_t event = 0;
  std::uint64_t time = 0;  ///< Seconds since 1970 in bits 63:32, microseconds in 31:0. 0 if unknown.
  std::int32_t bx = -1;    ///< -1 if unknown.
  std::int64_t orbit = -1;
  bool simulated = false;

  bool operator==(const EventHeader&) const = default;
};

struct RawFragment {
  std::uint16_t fed = no_fed;  ///< no_fed for bytes that could not be cut into fragments.
  std::vector<std::byte> bytes;

  [[nodiscard]] Frame frame() const;
  bool operator==(const RawFragment&) const = default;
};

/// One event of all detectors, as containers hold it. Reconstruction works on FedBlocks instead.
struct RawEvent {
  EventHeader header;
  std::vector<RawFragment> fragments;  ///< In the container's order.
  std::vector<ErrorRecord> errors;     ///< What was found wrong with the container.
};

/// Wraps a payload of 32-bit words, padded to an even number, in a header and a trailer with its CRC.
RawFragment make_fragment(std::uint16_t fed, const EventHeader& event, std::span<const std::uint32_t> payload,
                          bool has_more_headers = false);

/// Returns a message if the event has too many fragments, or a fragment that is too large.
std::optional<std::string> exceeded_limit(const RawEvent& event, std::size_t index);

/// Appends a record for each fault in the fragments' lengths, markers and ids, and for each FED that comes again.
void record_framing_faults(RawEvent& event);

}  // namespace fedreco::daq
