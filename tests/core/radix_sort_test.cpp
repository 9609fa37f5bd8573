#include "core/algorithms/radix_sort.hpp"

#include <fstream>
#include <numeric>
#include <random>

#include "support/reference_data.hpp"
#include "support/schedules.hpp"

namespace fedreco {
namespace {

template <class Key>
using Segments = std::vector<std::vector<Key>>;

/// A key with its low bytes cleared, in an order that puts -0 before +0.
template <int TopBytes, class Key>
auto rank_of(Key key) {
  constexpr int low_bits = 8 * (sizeof(Key) - TopBytes);
  if constexpr (std::is_floating_point_v<Key>) {
    const auto kept = std::bit_cast<float>(std::bit_cast<std::uint32_t>(key) >> low_bits << low_bits);
    return std::pair(kept, !std::signbit(kept));
  } else {
    return key >> low_bits;
  }
}

template <int TopBytes, class Index = std::uint16_t, class Key>
void expect_stable_order(const Segments<Key>& segments, const Tuning& tuning) {
  std::vector<Key> keys;
  std::vector<std::int64_t> offsets{0};
  for (const std::vector<Key>& segment : segments) {
    keys.insert(keys.end(), segment.begin(), segment.end());
    offsets.push_back(static_cast<std::int64_t>(keys.size()));
  }
  const ExecSpace exec;
  Workspace workspace(tuning);
  Arena device(Memory::device);
  const auto found =
      workspace.to_host(exec, radix_sort_segments<TopBytes, Index>("sort", exec, make_resident(exec, device, keys),
                                                                   make_resident(exec, device, offsets), workspace));
  exec.fence();
  for (std::size_t i = 0; i < segments.size(); ++i) {
    std::vector<Index> expected(segments[i].size());
    std::iota(expected.begin(), expected.end(), Index{0});
    std::ranges::stable_sort(expected, {}, [&](Index k) { return rank_of<TopBytes>(segments[i][k]); });
    ASSERT_TRUE(std::ranges::equal(found.subspan(offsets[i], expected.size()), expected))
        << "of " << expected.size() << " keys";
  }
}

/// CMSSW's test, on the z of 260 tracks.
void expect_every_length_sorted(std::vector<float> z, const Tuning& tuning) {
  ASSERT_EQ(z.size(), 260);
  for (int i = 0; i < 260; ++i) z.insert(z.end(), {-z[i], z[i] + 10, -z[i] - 10});
  // More threads than cores make every barrier slow.
  const int step = !on_gpu && tuning.team_size > 2 ? 47 : 1;
  std::mt19937 random(1);
  Segments<float> floats;
  Segments<std::int32_t> integers;
  for (int size = 1040; size >= 2; size -= step) {
    std::ranges::shuffle(z, random);
    floats.emplace_back(z.begin(), z.begin() + size);
    integers.emplace_back();
    for (const float value : floats.back()) integers.back().push_back(static_cast<std::int32_t>(10000 * value));
  }
  expect_stable_order<2>(floats, tuning);
  expect_stable_order<4>(integers, tuning);
}

template <class Key, class Draw>
Segments<Key> drawn(std::initializer_list<int> sizes, Draw draw) {
  std::mt19937_64 random(2);
  Segments<Key> segments;
  for (const int size : sizes)
    std::ranges::generate(segments.emplace_back(size), [&] { return static_cast<Key>(draw(random)); });
  return segments;
}

/// Half of them from a few values, with both zeros and both infinities.
float tied_float(std::mt19937_64& random) {
  constexpr std::array few{-0.0F, 0.0F, -1.5F, 1.5F, 1e-42F, -INFINITY, INFINITY, -1.501F};
  return random() % 2 == 0 ? few.at(random() % few.size()) : static_cast<float>(random() % 2000001) * 1e-3F - 1000;
}

std::int64_t tied_integer(std::mt19937_64& random) {
  return random() % 2 == 0 ? static_cast<std::int64_t>(random() % 7) - 3 : static_cast<std::int64_t>(random());
}

using RadixSort = ScheduleTest;

TEST_P(RadixSort, EqualsAStableSortWithTiesNegativesAndBothZeros) {
  const auto sizes = {0, 1, 256, 257, 0, 2048, 65536};
  expect_stable_order<4>(drawn<float>(sizes, tied_float), GetParam());
  expect_stable_order<2>(drawn<float>(sizes, tied_float), GetParam());
  expect_stable_order<4>(drawn<std::int32_t>(sizes, tied_integer), GetParam());
}

TEST_P(RadixSort, TakesOtherKeysAndWiderIndices) {
  expect_stable_order<3>(drawn<std::uint64_t>({300}, tied_integer), GetParam());
  expect_stable_order<1, std::int32_t>(drawn<std::int16_t>({70000}, tied_integer), GetParam());
  expect_stable_order<4>(Segments<float>{std::vector(300, -2.0F), {-1, -3, -2}, {3, 1, 2}}, GetParam());
}

FEDRECO_ON_EVERY_SCHEDULE(RadixSort);

using ReferenceRadixSort = WithReferenceData<ScheduleTest>;

TEST_P(ReferenceRadixSort, SortsEveryLengthOfCmsswsTest) {
  std::ifstream file(reference_data() / "geometry/radix_sort_z.csv");
  file.ignore(100, '\n');
  expect_every_length_sorted({std::istream_iterator<float>(file), {}}, GetParam());
}

FEDRECO_ON_EVERY_SCHEDULE(ReferenceRadixSort);

}  // namespace
}  // namespace fedreco
