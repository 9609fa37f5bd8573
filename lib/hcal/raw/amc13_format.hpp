#pragma once

// The AMC13 format of a uTCA crate's fragment. A fragment consists of blocks. Each block has a header, one AMC word per
// board, and then the payloads of the boards. A large payload is cut into pieces, one per block.

#include <span>

#include "core/error_record.hpp"
#include "daq/framing.hpp"

namespace fedreco::hcal {

using daq::bit_field;

inline constexpr int crate_slots = 12;
inline constexpr int most_boards = 15;  ///< The largest number that a block header can hold.
inline constexpr std::uint32_t piece_words = 4096;
inline constexpr std::uint32_t uhtr_header_words = 2;
inline constexpr std::uint32_t uhtr_frame_words = 3;

struct AmcWord {
  std::uint64_t word;

  static constexpr std::uint64_t more_bit = std::uint64_t{1} << 61U;
  static constexpr std::uint64_t continuation_bit = std::uint64_t{1} << 60U;

  [[nodiscard]] constexpr bool has_more() const { return (word & more_bit) != 0; }
  [[nodiscard]] constexpr bool is_continuation() const { return (word & continuation_bit) != 0; }
  [[nodiscard]] constexpr bool is_enabled() const { return bit_field(word, 59, 1) != 0; }
  [[nodiscard]] constexpr bool is_present() const { return bit_field(word, 58, 1) != 0; }
  /// The AMC13 found a wrong length or CRC.
  [[nodiscard]] constexpr bool has_amc13_error() const {
    return bit_field(word, 62, 1) != 0 || bit_field(word, 56, 1) == 0;
  }
  /// The number of words of the payload that are in this block.
  [[nodiscard]] constexpr std::uint32_t size() const { return has_more() ? piece_words : bit_field(word, 32, 24); }
  [[nodiscard]] constexpr std::uint32_t slot() const { return bit_field(word, 16, 4); }
  [[nodiscard]] constexpr std::uint32_t crate() const { return bit_field(word, 0, 8); }
};

/// A board's first two words.
struct UhtrHeader {
  const std::uint64_t* words;

  [[nodiscard]] constexpr std::uint32_t size() const { return bit_field(words[0], 0, 20); }
  [[nodiscard]] constexpr std::uint32_t event() const { return bit_field(words[0], 32, 24); }
  [[nodiscard]] constexpr std::uint32_t crate() const { return bit_field(words[1], 0, 8); }
  [[nodiscard]] constexpr std::uint32_t slot() const { return bit_field(words[1], 8, 4); }
  [[nodiscard]] constexpr std::uint32_t presamples() const { return bit_field(words[1], 12, 4); }
  [[nodiscard]] constexpr std::uint32_t event_type() const { return bit_field(words[1], 40, 4); }
  [[nodiscard]] constexpr bool has_channels() const { return bit_field(words[1], 44, 4) == 1; }
  [[nodiscard]] constexpr bool is_umnio() const { return bit_field(words[1], 45, 3) == 1; }
};

/// An error in the structure of a fragment's blocks.
struct FramingFault {
  ErrorType type = ErrorType::none;
  std::uint32_t word = 0;
};

/// The word after the FED header tells the formats apart: an AMC13 has its format version in the top four bits.
constexpr bool is_vme(std::uint64_t second_word) { return second_word >> 60U == 0; }

/// A whole fragment, with its FED header and trailer.
struct Amc13Fragment {
  std::span<const std::uint64_t> words;

  [[nodiscard]] constexpr std::uint32_t boards_at(std::size_t header) const { return bit_field(words[header], 52, 4); }

  /// CMSSW's simulation writes no lengths, event numbers, CRCs or block trailer, and its FED trailer takes the place
  /// of the last board's.
  [[nodiscard]] constexpr bool is_simulated() const {
    std::size_t end = 2 + boards_at(1);
    if (end > words.size() || bit_field(words[1], 36, 16) != 0) return false;
    if (end == words.size() - 1 && boards_at(1) == 0) return true;
    if (end == words.size() || words[end] >> 20U << 28U != 0) return false;
    for (std::uint32_t board = 0; board < boards_at(1); ++board) end += AmcWord{words[2 + board]}.size();
    return end != words.size() - 2;
  }

  /// Calls `on_piece(amc_word, first_word, is_first_block)` for each piece of a payload that lies within the fragment.
  /// After each block that has a trailer, it calls `on_block(index_of_trailer)`.
  template <class OnPiece, class OnBlock>
  constexpr FramingFault walk(OnPiece on_piece, OnBlock on_block) const {  // NOLINT(modernize-use-nodiscard)
    if (words.size() == 2) return {};
    const auto fault = [](ErrorType type, std::uint64_t word) {
      return FramingFault{type, static_cast<std::uint32_t>(word)};
    };
    const bool simulated = is_simulated();
    const std::size_t trailer = words.size() - 1;
    const std::size_t limit = simulated ? words.size() : trailer - 1;
    std::size_t at = 1;
    for (bool has_more = true; has_more;) {
      const std::size_t header = at;
      at += 1 + boards_at(header);
      if (words[header] >> 60U != 1 || at > limit) return fault(ErrorType::amc13_header, words[header] >> 32U);
      has_more = false;
      for (std::uint32_t board = 0; board < boards_at(header); ++board) {
        const AmcWord amc{words[header + 1 + board]};
        if (amc.size() > limit - at) return fault(ErrorType::amc_size, amc.word);
        on_piece(amc, at, header == 1);
        at += amc.size();
        has_more = has_more || amc.has_more();
      }
      if (simulated) return at >= trailer ? FramingFault{} : fault(ErrorType::unread_words, words[at]);
      on_block(at++);
    }
    return at == trailer ? FramingFault{} : fault(ErrorType::unread_words, words[at]);
  }
};

}  // namespace fedreco::hcal
