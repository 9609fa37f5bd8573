#include "io/checksums.hpp"

#include <gtest/gtest.h>

namespace fedreco::io {
namespace {

TEST(Checksums, GiveTheirPublishedCheckValues) {
  const Bytes digits = bytes_of(std::string_view("123456789"));
  EXPECT_EQ(crc32c(digits), 0xE3069283);
  EXPECT_EQ(crc32c(digits.subspan(3), crc32c(digits.first(3))), 0xE3069283);
  EXPECT_EQ(adler32(digits), 0x091E01DE);
}

}  // namespace
}  // namespace fedreco::io
