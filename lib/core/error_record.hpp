#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/collection.hpp"

namespace fedreco {

/// Stored in files: a number never changes its meaning. 25 to 40 are CMSSW's pixel types, the rest are ours.
enum class ErrorType : std::uint16_t {  // NOLINT(performance-enum-size): as wide as its column
  none = 0,
  crc_mismatch = 1,
  trigger_counter_mismatch = 2,
  header_marker = 3,
  malformed_fragment = 4,
  repeated_fed = 5,
  link_damage = 6,
  event_checksum = 7,
  broken_fed_chain = 8,
  bad_tcds_record = 9,
  masked_channel = 25,
  fifo_almost_full = 28,
  channel_timeout = 29,
  wrong_roc_count = 30,
  event_number_mismatch = 31,
  header_fed_id = 32,
  trailer_marker = 33,
  trailer_length = 34,
  bad_link = 35,
  bad_roc = 36,
  bad_address = 37,
  upstream_crc = 39,
  overflow = 40,
};

struct ErrorTypeName {
  ErrorType type;
  std::string_view name;
};

inline constexpr auto error_type_names = std::to_array<ErrorTypeName>({
    {ErrorType::crc_mismatch, "crc_mismatch"},
    {ErrorType::trigger_counter_mismatch, "trigger_counter_mismatch"},
    {ErrorType::header_marker, "header_marker"},
    {ErrorType::malformed_fragment, "malformed_fragment"},
    {ErrorType::repeated_fed, "repeated_fed"},
    {ErrorType::link_damage, "link_damage"},
    {ErrorType::event_checksum, "event_checksum"},
    {ErrorType::broken_fed_chain, "broken_fed_chain"},
    {ErrorType::bad_tcds_record, "bad_tcds_record"},
    {ErrorType::masked_channel, "masked_channel"},
    {ErrorType::fifo_almost_full, "fifo_almost_full"},
    {ErrorType::channel_timeout, "channel_timeout"},
    {ErrorType::wrong_roc_count, "wrong_roc_count"},
    {ErrorType::event_number_mismatch, "event_number_mismatch"},
    {ErrorType::header_fed_id, "header_fed_id"},
    {ErrorType::trailer_marker, "trailer_marker"},
    {ErrorType::trailer_length, "trailer_length"},
    {ErrorType::bad_link, "bad_link"},
    {ErrorType::bad_roc, "bad_roc"},
    {ErrorType::bad_address, "bad_address"},
    {ErrorType::upstream_crc, "upstream_crc"},
    {ErrorType::overflow, "overflow"},
});

inline constexpr std::uint32_t no_detid = 0xFFFFFFFF;
inline constexpr std::uint16_t no_fed = 0xFFFF;

struct ErrorRecord {
  std::uint16_t fed = no_fed;
  ErrorType type = ErrorType::none;
  std::uint32_t detid = no_detid;
  std::uint32_t word = 0;

  bool operator==(const ErrorRecord&) const = default;
};

struct Errors : Collection {
  std::span<std::uint16_t> fed = column<std::uint16_t>("fed");
  std::span<std::uint16_t> type = column<std::uint16_t>("type");
  std::span<std::uint32_t> detid = column<std::uint32_t>("detid");
  std::span<std::uint32_t> word = column<std::uint32_t>("word");

  constexpr void set(std::size_t row, const ErrorRecord& record) const {
    fed[row] = record.fed;
    type[row] = static_cast<std::uint16_t>(record.type);
    detid[row] = record.detid;
    word[row] = record.word;
  }
};

}  // namespace fedreco
