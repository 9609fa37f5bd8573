#pragma once

#include <functional>

#include "sim/random.hpp"
#include "support/blocks.hpp"

namespace fedreco {

using Words = std::vector<std::uint64_t>;

/// A fragment after a change to its words, with the trailer's length made right again.
inline daq::RawFragment edited(const daq::RawFragment& fragment, const std::function<void(Words&)>& change) {
  const auto before = values_in<std::uint64_t>(fragment.bytes);
  Words words(before.begin(), before.end());
  change(words);
  words.back() = daq::FedTrailer::without_crc(words.size()).word;
  const Bytes bytes = bytes_of(words);
  return {fragment.fed, {bytes.begin(), bytes.end()}};
}

inline void set_field(std::uint64_t& word, unsigned lowest, unsigned count, std::uint64_t value) {
  word = (word & ~(((std::uint64_t{1} << count) - 1) << lowest)) | value << lowest;
}

/// Flipped bits, random words, or a lost end. Half of the changes go to the first words, which steer the rest.
inline daq::RawFragment randomly_damaged(const daq::RawFragment& fragment, sim::Random& random) {
  return edited(fragment, [&](Words& words) {
    for (int changes = 1 + random.below(4); changes > 0; --changes) {
      const auto size = static_cast<int>(words.size());
      std::uint64_t& word = words[random.below(random.below(2) == 0 ? size : std::min(size, 10))];
      const int kind = random.below(10);
      if (kind < 8) word ^= std::uint64_t{1} << random.below(64);
      if (kind == 8) word = random.bits();
      if (kind == 9) words.resize(2 + random.below(size - 1));
    }
  });
}

}  // namespace fedreco
