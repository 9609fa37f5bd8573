#include "io/file/checksums.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace fedreco::io {
namespace {

TEST(Checksums, GiveTheirPublishedCheckValues) {
  const Bytes digits = bytes_of(std::string_view("123456789"));
  EXPECT_EQ(crc32c(digits), 0xE3069283);
  EXPECT_EQ(crc32c(digits.subspan(3), crc32c(digits.first(3))), 0xE3069283);
  EXPECT_EQ(adler32(digits), 0x091E01DE);
}

TEST(Checksums, Crc32cOfALongTextIsThatOfItsBytesOneByOne) {
  std::vector<std::uint8_t> text(20'003);
  std::ranges::generate(text, [random = std::minstd_rand(2)]() mutable { return static_cast<std::uint8_t>(random()); });
  std::uint32_t one_by_one = 0;
  for (std::size_t at = 0; at < text.size(); ++at) one_by_one = crc32c(bytes_of(text).subspan(at, 1), one_by_one);
  EXPECT_EQ(crc32c(bytes_of(text)), one_by_one);
}

/// As HDF5's file format defines it: big-endian words, and sums with an end-around carry.
std::uint32_t plain_fletcher32(const std::vector<std::uint8_t>& bytes) {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    first += bytes[at] * 256U + (at + 1 < bytes.size() ? bytes[at + 1] : 0U);
    first = (first & 0xFFFFU) + (first >> 16U);
    second += first;
    second = (second & 0xFFFFU) + (second >> 16U);
  }
  return second << 16U | first;
}

TEST(Checksums, Fletcher32IsThePlainSumForAnyLengthAndTheExtremeBytes) {
  std::minstd_rand random(1);
  for (const std::size_t size : {0, 1, 2, 63, 64, 65, 127, 16383, 16384, 16385, 262140, 1000001}) {
    std::vector<std::uint8_t> bytes(size);
    EXPECT_EQ(fletcher32(bytes_of(bytes)), 0) << size;
    std::ranges::fill(bytes, 0xFF);
    EXPECT_EQ(fletcher32(bytes_of(bytes)), plain_fletcher32(bytes)) << size;
    std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random()); });
    EXPECT_EQ(fletcher32(bytes_of(bytes)), plain_fletcher32(bytes)) << size;
  }
}

TEST(Checksums, TheFletcherSumsOfAnyPiecesAddUpToTheWhole) {
  std::minstd_rand random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::uint8_t> bytes(1 + random() % (1U << (random() % 19)));
    std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(trial % 4 == 0 ? 0xFF : random()); });
    FletcherSums sums;
    for (std::size_t end = bytes.size(); end > 0;) {
      const std::size_t start = random() % end;
      sums.add(FletcherSums::of(bytes_of(bytes).subspan(start, end - start), start));
      end = start;
    }
    ASSERT_EQ(sums.checksum(bytes.size()), plain_fletcher32(bytes)) << trial;
  }
}

}  // namespace
}  // namespace fedreco::io
