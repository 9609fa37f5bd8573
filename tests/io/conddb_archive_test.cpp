#include <gtest/gtest.h>

#include "core/input_error.hpp"
#include "io/foreign/conddb/archive.hpp"

namespace fedreco::io::conddb {
namespace {

Table decoded(const Type& layout, std::vector<std::uint8_t> body) {
  body.insert(body.begin(), {0x7F, 1, 18});
  return decode(bytes_of(body), {"test", {layout}});
}

TEST(CondDbArchive, ExtendsTheSignOfShortIntegers) {
  const Table table = decoded(class_of({{"a b c", i32}, {"d", i8}}), {0, 0, 1, 0xC8, 0xFF, 0x38, 0, 0xFF, 0x80});
  EXPECT_EQ(table.scalar<std::int32_t>("a"), 200);
  EXPECT_EQ(table.scalar<std::int32_t>("b"), -200);
  EXPECT_EQ(table.scalar<std::int32_t>("c"), 0);
  EXPECT_EQ(table.scalar<std::int8_t>("d"), -128);
  EXPECT_THROW(decoded(u32, {0xFF, 0x38}), InputError);
  EXPECT_THROW(decoded(u16, {3, 1, 1, 1}), InputError);
}

TEST(CondDbArchive, HasAHeaderOnlyWhereATypeFirstOccurs) {
  const Type items = vector_of(class_of({{"status", u16}}));
  // The first vector is empty, so the items' header is in the second.
  const Table table = decoded(class_of({{"first second", items}}), {0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 1, 5, 1, 14});
  EXPECT_TRUE(table.get<std::uint16_t>("first.status").empty());
  EXPECT_EQ(numbers_in(table, "second.status"), (std::vector<double>{5, 14}));
}

TEST(CondDbArchive, RefusesACountThatTheBytesCannotHold) {
  const std::vector<std::uint8_t> huge{8, 0, 0, 0, 0, 0, 0, 0, 0x20, 0, 0};
  EXPECT_THROW(decoded(vector_of(f64), huge), InputError);
  EXPECT_THROW(decoded(string(), huge), InputError);
}

}  // namespace
}  // namespace fedreco::io::conddb
