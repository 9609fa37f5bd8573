#include <gtest/gtest.h>

#include "core/algorithms/scan.hpp"

namespace fedreco {

struct FourColumns : Collection {
  DeviceView<std::uint32_t> module_start = column<std::uint32_t>("module_start");
  DeviceView<std::uint32_t> clusters_in_module = column<std::uint32_t>("clusters_in_module");
  DeviceView<std::uint16_t> module = column<std::uint16_t>("module");
  DeviceView<std::uint64_t> first_cluster = column<std::uint64_t>("first_cluster", "rows");
};

namespace {

constexpr int rows = 1857;

void write_rows(const ExecSpace& exec, const FourColumns& columns) {
  launch(
      "fedreco::test::fill", range(exec, rows), KOKKOS_LAMBDA(int j) {
        columns.module_start(j) = j;
        columns.clusters_in_module(j) = 2 * j;
        columns.module(j) = 3 * j;
        columns.first_cluster(j) = std::uint64_t{4} * j;
      });
}

Offsets<int> count_rows_that_read_back(const ExecSpace& exec, const FourColumns& columns, Workspace& workspace) {
  const auto reads_back = KOKKOS_LAMBDA(int i)->int {
    const auto j = static_cast<std::uint64_t>(i);
    return static_cast<int>(columns.module_start(j) == j && columns.clusters_in_module(j) == 2 * j &&
                            columns.module(j) == 3 * j && columns.first_cluster(j) == 4 * j);
  };
  return scan_counts<int>("fedreco::test::verify", exec, rows, reads_back, workspace);
}

// The counterpart of CMSSW's layout test: one kernel writes the columns and another reads them.
TEST(Collection, ColumnsSurviveARoundTripThroughKernelsAndToTheHost) {
  const ExecSpace exec;
  Workspace workspace({Schedule::teams, {}, {}, true});
  const auto columns = workspace.produce<FourColumns>("test/columns", 1, rows);
  EXPECT_EQ(count_rows_that_read_back(exec, columns, workspace).total, 0);
  write_rows(exec, columns);
  const Offsets<int> verified = count_rows_that_read_back(exec, columns, workspace);
  EXPECT_EQ(verified.total, rows);

  const CollectionBytes host = workspace.to_host(exec, workspace.products(exec).at(0));
  const auto starts = workspace.to_host(exec, verified.starts);
  exec.fence();
  ASSERT_EQ(host.rows(), rows);
  EXPECT_EQ(host.columns.at(3).info, (ColumnInfo{"first_cluster", "rows", ValueType::of<std::uint64_t>()}));
  for (int j = 0; j < rows; ++j) {
    ASSERT_EQ(host.values<std::uint16_t>("module")[j], 3 * j);
    ASSERT_EQ(starts[j], j);
  }
}

TEST(Arena, SettlesOnTheSameAlignedBuffers) {
  Arena arena(Memory::pinned);
  const auto block = [&] {
    arena.reset();
    return std::array{arena.take<char>(3).data(), arena.take<char>(5 << 20).data(), arena.take<char>(1).data()};
  };
  block();
  const auto settled = block();
  EXPECT_EQ(block(), settled);
  EXPECT_EQ(settled[1] - settled[0], 64);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(settled[0]) % 64, 0);
}

TEST(Arena, PoisonsEachBlockDifferently) {
  Arena arena(Memory::pinned, true);
  const std::uint8_t first = arena.take<std::uint8_t>(100).back();
  arena.reset();
  const auto second = arena.take<std::uint8_t>(100);
  EXPECT_NE(first, 0);
  EXPECT_NE(second.back(), first);
  EXPECT_EQ(std::count(second.begin(), second.end(), second.back()), 100);
}

}  // namespace
}  // namespace fedreco
