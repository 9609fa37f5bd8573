#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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
  work_limit = 10,
  unread_words = 11,
  unsupported_format = 12,
  unmapped_channel = 13,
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
  dcc_empty_event = 50,
  dcc_length = 51,
  dcc_trigger_type = 52,
  dcc_channel_status = 53,
  block_overrun = 54,
  tcc_block = 55,
  srp_block = 56,
  tower_id = 57,
  tower_synchronisation = 58,
  tower_sample_count = 59,
  tower_length = 60,
  zero_suppressed_id = 61,
  crystal_id = 62,
  gain_zero = 63,
  gain_switch = 64,
  zero_pedestal_width = 65,
  amc13_header = 80,
  amc_size = 81,
  amc_status = 82,
  amc13_crc = 83,
  uhtr_crc = 84,
  uhtr_header = 85,
  stray_samples = 86,
  channel_link = 87,
  channel_capid = 88,
  channel_length = 89,
  vme_header = 90,
  spigot_status = 91,
  htr_crc = 92,
  htr_size = 93,
  htr_empty = 94,
  htr_warning = 95,
  htr_header = 96,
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
    {ErrorType::work_limit, "work_limit"},
    {ErrorType::unread_words, "unread_words"},
    {ErrorType::unsupported_format, "unsupported_format"},
    {ErrorType::unmapped_channel, "unmapped_channel"},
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
    {ErrorType::dcc_empty_event, "dcc_empty_event"},
    {ErrorType::dcc_length, "dcc_length"},
    {ErrorType::dcc_trigger_type, "dcc_trigger_type"},
    {ErrorType::dcc_channel_status, "dcc_channel_status"},
    {ErrorType::block_overrun, "block_overrun"},
    {ErrorType::tcc_block, "tcc_block"},
    {ErrorType::srp_block, "srp_block"},
    {ErrorType::tower_id, "tower_id"},
    {ErrorType::tower_synchronisation, "tower_synchronisation"},
    {ErrorType::tower_sample_count, "tower_sample_count"},
    {ErrorType::tower_length, "tower_length"},
    {ErrorType::zero_suppressed_id, "zero_suppressed_id"},
    {ErrorType::crystal_id, "crystal_id"},
    {ErrorType::gain_zero, "gain_zero"},
    {ErrorType::gain_switch, "gain_switch"},
    {ErrorType::zero_pedestal_width, "zero_pedestal_width"},
    {ErrorType::amc13_header, "amc13_header"},
    {ErrorType::amc_size, "amc_size"},
    {ErrorType::amc_status, "amc_status"},
    {ErrorType::amc13_crc, "amc13_crc"},
    {ErrorType::uhtr_crc, "uhtr_crc"},
    {ErrorType::uhtr_header, "uhtr_header"},
    {ErrorType::stray_samples, "stray_samples"},
    {ErrorType::channel_link, "channel_link"},
    {ErrorType::channel_capid, "channel_capid"},
    {ErrorType::channel_length, "channel_length"},
    {ErrorType::vme_header, "vme_header"},
    {ErrorType::spigot_status, "spigot_status"},
    {ErrorType::htr_crc, "htr_crc"},
    {ErrorType::htr_size, "htr_size"},
    {ErrorType::htr_empty, "htr_empty"},
    {ErrorType::htr_warning, "htr_warning"},
    {ErrorType::htr_header, "htr_header"},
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

}  // namespace fedreco
