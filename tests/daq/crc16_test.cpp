#include "daq/crc16.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <set>

#include "io/foreign/frd.hpp"
#include "io/text/json.hpp"
#include "support/reference_data.hpp"

namespace fedreco::daq {
namespace {

std::uint32_t bit_by_bit(std::vector<std::uint64_t> words) {
  words.back() &= ~std::uint64_t{0xFFFFC004};
  std::uint32_t crc = 0xFFFF;
  for (const std::uint64_t word : words) {
    for (int bit = 63; bit >= 0; --bit) crc = (crc << 1U & 0xFFFFU) ^ ((crc >> 15U ^ word >> bit) & 1U) * 0x8005U;
  }
  return crc;
}

template <std::uint32_t Threads>
std::uint32_t shared_among(std::span<const std::uint64_t> words) {
  crc16::Remainders sum = 0;
  for (std::uint32_t thread = 0; thread < Threads; ++thread) sum ^= crc16::strided_share<Threads>(words, thread);
  return crc16::finish(sum);
}

TEST(Crc16, MatchesAFragmentOfRun180250) {
  const std::vector<std::uint64_t> words{0x5001299daca30c00, 0xa0000002f4eb0080};
  EXPECT_EQ(crc16::of_fragment(words), 0xF4EB);
  EXPECT_EQ(bit_by_bit(words), 0xF4EB);
}

TEST(Crc16, MatchesTheDefinitionWholeAndInShares) {
  std::mt19937_64 random(1);
  for (std::size_t size = 2; size < 40000; size += size < 100 ? 1 : size) {
    std::vector<std::uint64_t> words(size);
    std::ranges::generate(words, std::ref(random));
    const std::uint32_t expected = bit_by_bit(words);
    ASSERT_EQ(crc16::of_fragment(words), expected) << size;
    ASSERT_EQ(shared_among<1>(words), expected) << size;
    ASSERT_EQ(shared_among<3>(words), expected) << size;
    ASSERT_EQ(shared_among<32>(words), expected) << size;
  }
}

using ReferenceCrc16 = WithReferenceData<>;

TEST_F(ReferenceCrc16, FailsOnExactlyTheFedsThatRealFilesList) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(reference_data() / "real")) {
    if (entry.path().extension() != ".raw") continue;
    std::set<int> failed;
    io::read_frd(io::InputFile(entry.path()), [&](const RawEvent& event) {
      for (const RawFragment& fragment : event.fragments) {
        if (crc16::of_fragment(values_in<std::uint64_t>(fragment.bytes)) != fragment.frame().trailer.crc())
          failed.insert(fragment.fed);
      }
    });
    const auto expected = io::Json::parse(std::ifstream(entry.path().parent_path() / "expected.json"));
    EXPECT_EQ(failed, expected.at("fed_ids_with_crc_mismatch").get<std::set<int>>()) << entry.path();
    ++files;
  }
  EXPECT_GE(files, 8);
}

}  // namespace
}  // namespace fedreco::daq
