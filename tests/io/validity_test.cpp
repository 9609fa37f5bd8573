#include "io/store/validity.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "sim/random.hpp"

namespace fedreco::io {
namespace {

constexpr std::uint32_t grid = 5;

Validity random_validity(sim::Random& random) {
  const auto number = [&] { return static_cast<std::uint32_t>(random.below(grid)); };
  const auto [first, last] = std::minmax({RunLumi{number(), number()}, RunLumi{number(), number()}});
  const auto [early, late] = std::minmax({number(), number()});
  Validity validity{first, last, {early, late}};
  if (number() < 2) validity.times = {};
  if (number() == 0) validity.last = Validity{}.last;
  return validity;
}

TEST(ValidityIndex, FindsTheLastEntryThatCoversAnEvent) {
  for (int trial = 0; trial < 200; ++trial) {
    sim::Random random(1, trial);
    std::vector<Validity> entries;
    ValidityIndex index;
    for (int i = 0; i < trial % 10; ++i) index.add(entries.emplace_back(random_validity(random)), i);
    const Validity range = random_validity(random);
    const std::vector<ValidityIndex::Piece> pieces = index.pieces(range);
    for (std::uint32_t point = 0; point < grid * grid * grid; ++point) {
      const RunLumi at{point % grid, point / grid % grid};
      const std::uint64_t time = point / grid / grid;
      std::optional<std::size_t> last;
      for (std::size_t i = 0; i < entries.size(); ++i) last = entries[i].covers(at, time) ? i : last;
      ASSERT_EQ(index.at(at, time), last) << trial;
      std::vector<std::optional<std::size_t>> found;
      for (const auto& [validity, entry] : pieces) {
        if (validity.covers(at, time)) found.push_back(entry);
      }
      ASSERT_EQ(found, std::vector(range.covers(at, time) ? 1 : 0, last)) << trial;
    }
  }
}

}  // namespace
}  // namespace fedreco::io
