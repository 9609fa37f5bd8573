#pragma once

#include "core/atomics.hpp"

namespace fedreco {

/// A set of the indices below a limit, in a team's scratch memory. It holds a bit for each index, and finds the rank of
/// a member at once. So it sorts an event's hits by cell, and finds the hit in a cell, without a table of all cells.
class IndexSet {
 public:
  static constexpr std::size_t scratch_bytes(int limit) { return scratch_bytes_for<Word>(words_for(limit)); }

  /// All threads of the team must call this, and `collect`.
  KOKKOS_FUNCTION IndexSet(const Team& team, int limit) : words_(take_scratch<Word>(team, words_for(limit))) {}

  /// The number of members below the index.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rank(int index) const {
    const Word word = word_of(index);
    return word.before + bits_in(word.bits & (bit_of(index) - 1));
  }

  /// The rank of the index if it is a member, and `absent` if not.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int find(int index, int absent) const {
    const int is_member = -static_cast<int>(word_of(index).bits >> (index & 31) & 1U);
    return absent ^ ((rank(index) ^ absent) & is_member);
  }

  /// Makes this the set of the `indices`, and returns its size. `firsts` gets each member's first place in `indices`,
  /// by rank.
  KOKKOS_FUNCTION int collect(const Team& team, std::span<const std::int32_t> indices,
                              std::span<std::int32_t> firsts) const {
    const bool is_alone = Atomics(team).is_alone();
    const int size = static_cast<int>(indices.size());
    const int words = static_cast<int>(words_.size());
    team_for(team, 0, words, [&](int i) { words_[i] = {}; });
    team_for(team, 0, size, [&](int i) {
      std::uint32_t& bits = word_of(indices[i]).bits;
      if (is_alone) {
        bits |= bit_of(indices[i]);
      } else {
        atomic::set_bits(bits, bit_of(indices[i]));
      }
    });
    const int members = team_enumerate(
        team, words, [&](int i) { return bits_in(words_[i].bits); },
        [&](int i, int before) { words_[i].before = before; });
    if (is_alone) {
      for (int i = size - 1; i >= 0; --i) firsts[rank(indices[i])] = i;
      return members;
    }
    team_for(team, 0, members, [&](int i) { firsts[i] = size; });
    team_for(team, 0, size, [&](int i) { atomic::lower_to(firsts[rank(indices[i])], i); });
    return members;
  }

 private:
  struct alignas(8) Word {
    std::uint32_t bits;
    std::int32_t before;
  };

  /// `rank` may take the limit itself.
  static constexpr std::size_t words_for(int limit) { return limit / 32 + 1; }
  static constexpr std::uint32_t bit_of(int index) { return 1U << (index & 31); }
  KOKKOS_FORCEINLINE_FUNCTION static int bits_in(std::uint32_t bits) {
    return Kokkos::Experimental::popcount_builtin(bits);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word& word_of(int index) const { return words_[index >> 5]; }

  std::span<Word> words_;
};

}  // namespace fedreco
