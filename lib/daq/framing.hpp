#pragma once

#include <cstdint>

namespace fedreco::daq {

inline constexpr std::uint32_t word_bytes = 8;
inline constexpr std::uint32_t smallest_fragment_bytes = 2 * word_bytes;
inline constexpr std::uint32_t fed_id_count = 4096;

constexpr std::uint32_t bit_field(std::uint64_t word, unsigned lowest, unsigned count) {
  return static_cast<std::uint32_t>(word >> lowest & ((std::uint64_t{1} << count) - 1));
}

/// The first 64-bit word of a FED fragment.
struct FedHeader {
  static constexpr std::uint64_t marker = 0x5;
  static constexpr std::uint64_t more_headers_bit = 0x8;
  std::uint64_t word;

  [[nodiscard]] constexpr bool has_marker() const { return word >> 60U == marker; }
  [[nodiscard]] constexpr std::uint32_t trigger_counter() const { return bit_field(word, 32, 24); }
  [[nodiscard]] constexpr bool has_more_headers() const { return (word & more_headers_bit) != 0; }
  [[nodiscard]] constexpr std::uint16_t fed() const { return static_cast<std::uint16_t>(bit_field(word, 8, 12)); }

  static constexpr FedHeader physics(std::uint64_t fed, std::uint64_t trigger_counter, std::uint64_t crossing) {
    return {marker << 60U | std::uint64_t{1} << 56U | (trigger_counter & 0xFFFFFFU) << 32U | crossing << 20U |
            fed << 8U};
  }
};

/// The last 64-bit word of a FED fragment.
struct FedTrailer {
  static constexpr std::uint64_t marker = 0xA;
  /// The CRC field and the flags that are set downstream of the FED count as zero in the CRC.
  static constexpr std::uint64_t outside_crc = 0xFFFFC004;
  std::uint64_t word;

  [[nodiscard]] constexpr bool has_marker() const { return word >> 60U == marker; }
  /// In 64-bit words, with header and trailer.
  [[nodiscard]] constexpr std::uint32_t length() const { return bit_field(word, 32, 24); }
  [[nodiscard]] constexpr std::uint32_t crc() const { return bit_field(word, 16, 16); }
  /// The link reported a CRC error or an unexpected FED id.
  [[nodiscard]] constexpr bool link_damage() const { return bit_field(word, 14, 2) != 0; }
  /// The FED's own CRC was wrong, and was rewritten downstream.
  [[nodiscard]] constexpr bool upstream_crc_error() const { return bit_field(word, 2, 1) != 0; }

  static constexpr FedTrailer without_crc(std::uint64_t length) { return {marker << 60U | length << 32U}; }
};

}  // namespace fedreco::daq
