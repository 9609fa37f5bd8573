#include "core/runtime/host_memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace fedreco {
namespace {

class HostMemory : public testing::Test {
 protected:
  ~HostMemory() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  [[nodiscard]] std::size_t limit() const { return host_memory_limit(root_); }

 private:
  std::filesystem::path root_ = testing::TempDir() + "fedreco-memory-" + std::to_string(getpid());
};

TEST_F(HostMemory, TheLowestLimitAboveASlurmTaskHolds) {
  const std::size_t node = limit();
  write("proc/self/cgroup", "0::/slurm/job:7/step_0/task_1\n");
  write("sys/fs/cgroup/slurm/job:7/step_0/task_1/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job:8/memory.max", "1000\n");
  EXPECT_EQ(limit(), node);
  write("sys/fs/cgroup/slurm/job:7/step_0/memory.max", "7000000\n");
  write("sys/fs/cgroup/slurm/job:7/memory.max", "5000000\n");
  EXPECT_EQ(limit(), 5000000U);
}

TEST_F(HostMemory, Version1HasAControllerOfItsOwn) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/a\n4:memory:/b\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/b/memory.limit_in_bytes", "3000000\n");
  EXPECT_EQ(limit(), 3000000U);
}

TEST(BufferShare, LeavesRoomForTheRestOfEachRank) {
  constexpr std::size_t mib = 1U << 20U;
  EXPECT_EQ(buffer_share(8192 * mib, 4), 1696 * mib);
  EXPECT_EQ(buffer_share(120 * mib, 1), 30 * mib);
}

}  // namespace
}  // namespace fedreco
