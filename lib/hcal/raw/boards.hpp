#pragma once

// Finds the boards of a fragment, and checks which of them can be read.

#include <array>

#include "core/device.hpp"
#include "hcal/raw/amc13_format.hpp"

namespace fedreco::hcal {

struct Counts {
  std::uint32_t digis = 0;
  std::uint32_t samples = 0;
  std::uint32_t umnio_entries = 0;
  std::uint32_t vme_words = 0;  ///< The room for the copies of VME channels.

  constexpr Counts& operator+=(const Counts& other) {
    digis += other.digis;
    samples += other.samples;
    umnio_entries += other.umnio_entries;
    vme_words += other.vme_words;
    return *this;
  }
};

struct Board {
  enum class Content : std::uint8_t { nothing, channels, umnio };

  const std::uint64_t* words;  ///< The whole payload, in one piece.
  std::uint32_t size;
  AmcWord amc;   ///< The AMC word of the first piece.
  bool is_open;  ///< A later block must bring another piece.
  Content content;
  ErrorType fault;  ///< The worst of the board's faults.
  bool has_bad_crc;

  std::uint32_t* heads;  ///< The index of each channel header among the half-words.
  std::uint32_t head_count;
  Counts counts;
  std::uint32_t channel_errors;
  std::uint32_t unmapped;

  [[nodiscard]] constexpr UhtrHeader header() const { return {words}; }
  [[nodiscard]] FEDRECO_DEVICE const std::uint16_t* half_words() const {
    return reinterpret_cast<const std::uint16_t*>(words + uhtr_header_words);
  }
  [[nodiscard]] constexpr std::uint32_t half_word_count() const { return 4 * (size - uhtr_frame_words); }
  [[nodiscard]] constexpr bool has_stray_samples() const {
    return content == Content::channels && (head_count == 0 ? half_word_count() : heads[0]) != 0;
  }
};

struct Boards {
  std::array<Board, most_boards> list;
  int count;
  bool is_vme;  ///< The fragment then has no boards, but spigots.
  bool has_crcs;
  bool has_bad_crc;
  bool has_stray_piece;
  FramingFault fault;

  /// The board that a later block's piece continues, or null.
  constexpr Board* open_at(std::uint32_t slot) {
    for (int i = 0; i < count; ++i) {
      if (list[i].is_open && list[i].amc.slot() == slot) return &list[i];
    }
    return nullptr;
  }
};

/// After the board header, a uMNio has one half-word for the orbit, two for the run, one for the spill and one for the
/// number of entries. Three half-words per entry follow.
inline constexpr std::uint32_t umnio_header_halves = 5;

FEDRECO_DEVICE inline std::uint32_t umnio_entry_count(const Board& board) { return board.half_words()[4] & 0xFFU; }

/// Sets the board's content and fault. A faulty board is still read, unless its position in the fragment is uncertain.
FEDRECO_DEVICE inline void check_board(Board& board, daq::FedHeader fed, bool is_simulated, bool follows_bad_size) {
  const AmcWord amc = board.amc;
  if (!amc.is_enabled() || !amc.is_present() || amc.is_continuation()) {
    board.fault = amc.is_enabled() || board.size > 0 ? ErrorType::amc_status : ErrorType::none;
    return;
  }
  board.fault = ErrorType::amc_size;
  if (board.is_open || board.size < uhtr_frame_words) return;
  const UhtrHeader header = board.header();
  const bool is_same_board = header.crate() == amc.crate() && header.slot() == amc.slot();
  const int sizes_agreeing =
      (header.size() == board.size ? 1 : 0) + (bit_field(board.words[board.size - 1], 0, 20) == board.size ? 1 : 0);
  if ((!is_same_board && (is_simulated || follows_bad_size)) || (!is_simulated && sizes_agreeing == 0)) return;
  if (header.is_umnio()) {
    if (board.half_word_count() < umnio_header_halves ||
        board.half_word_count() < umnio_header_halves + 3 * umnio_entry_count(board))
      return;
    board.counts.umnio_entries = umnio_entry_count(board) > 0 ? umnio_entry_count(board) : 1;
  } else if (!header.has_channels()) {
    board.fault = ErrorType::unsupported_format;
    return;
  }
  board.content = header.is_umnio() ? Board::Content::umnio : Board::Content::channels;
  const bool is_consistent =
      is_simulated || (is_same_board && sizes_agreeing == 2 && header.event() == fed.trigger_counter());
  board.fault = !is_consistent          ? ErrorType::uhtr_header
                : amc.has_amc13_error() ? ErrorType::amc_status
                                        : ErrorType::none;
}

/// Copies the pieces of each board end to end into `joined`, which is as long as the fragment.
FEDRECO_DEVICE inline void join_pieces(const Amc13Fragment& fragment, std::span<std::uint64_t> joined, Boards& boards) {
  std::size_t used = 0;
  for (int i = 0; i < boards.count; ++i) {
    Board& board = boards.list[i];
    board.words = joined.data() + used;
    used += board.size;
    board.size = 0;
    board.is_open = false;
  }
  int next = 0;
  fragment.walk(
      [&](AmcWord amc, std::size_t first, bool is_first_block) {
        Board* board = is_first_block ? &boards.list[next++] : boards.open_at(amc.slot());
        if (board == nullptr) return;
        std::uint64_t* to = joined.data() + (board->words - joined.data()) + board->size;
        for (std::uint32_t i = 0; i < amc.size(); ++i) to[i] = fragment.words[first + i];
        board->size += amc.size();
        board->is_open = amc.has_more();
      },
      [](std::size_t) {});
}

/// `joined` needs one element per word of the fragment, and `heads` needs four.
FEDRECO_DEVICE inline void find_boards(const Amc13Fragment& fragment, std::span<std::uint64_t> joined,
                                       std::span<std::uint32_t> heads, Boards& boards) {
  bool is_in_pieces = false;
  boards.fault = fragment.walk(
      [&](AmcWord amc, std::size_t first, bool is_first_block) {
        if (is_first_block) {
          Board& board = boards.list[boards.count++] = {};
          board.words = fragment.words.data() + first;
          board.amc = amc;
        }
        Board* board = is_first_block ? &boards.list[boards.count - 1] : boards.open_at(amc.slot());
        boards.has_stray_piece = boards.has_stray_piece || board == nullptr;
        if (board == nullptr) return;
        board->size += amc.size();
        board->is_open = amc.has_more();
        is_in_pieces = is_in_pieces || !is_first_block;
      },
      [&](std::size_t) { boards.has_crcs = true; });
  if (is_in_pieces) join_pieces(fragment, joined, boards);
  const bool is_simulated = fragment.is_simulated();
  bool has_bad_size = false;
  for (int i = 0; i < boards.count; ++i) {
    check_board(boards.list[i], {fragment.words[0]}, is_simulated, has_bad_size);
    has_bad_size = has_bad_size || boards.list[i].fault == ErrorType::amc_size;
    boards.list[i].heads = heads.data();
    heads = heads.subspan(std::size_t{4} * boards.list[i].size);
  }
}

// `crc(earlier, words, first_unit, units)` is a function of daq::crc32, and a unit has 32 bits. A CRC is stored in the
// high half of a word, and covers the low half of that word too.

template <class Crc>
FEDRECO_DEVICE bool has_bad_block_crc(const Amc13Fragment& fragment, const Boards& boards, Crc crc) {
  if (!boards.has_crcs) return false;
  bool is_bad = false;
  std::uint32_t running = 0;
  std::size_t done = 0;
  fragment.walk([](AmcWord, std::size_t, bool) {},
                [&](std::size_t trailer) {
                  running = crc(running, fragment.words.data(), done, 2 * trailer + 1 - done);
                  done = 2 * trailer + 1;
                  is_bad = is_bad || running != fragment.words[trailer] >> 32U;
                });
  return is_bad;
}

template <class Crc>
FEDRECO_DEVICE bool has_bad_board_crc(const Boards& boards, int index, Crc crc) {
  const Board& board = boards.list[index];
  return boards.has_crcs && board.content != Board::Content::nothing &&
         crc(0, board.words, 0, 2 * board.size - 1) != board.words[board.size - 1] >> 32U;
}

}  // namespace fedreco::hcal
