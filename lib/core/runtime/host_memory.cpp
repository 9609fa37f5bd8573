#include "core/runtime/host_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/lists.hpp"
#include "core/text.hpp"

namespace fedreco {

std::size_t host_memory_limit(const std::filesystem::path& root) {
  auto limit = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is ID:CONTROLLERS:PATH. Version 2 of cgroups names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string_view> fields = split(line, ":");
    if (fields.size() < 3) continue;
    const bool is_version_2 = fields[1].empty();
    if (!is_version_2 && !contains(split(fields[1], ","), "memory")) continue;
    const std::filesystem::path mount = root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    const std::filesystem::path own = line.substr(fields[0].size() + fields[1].size() + 2);
    for (std::filesystem::path group = own.relative_path();; group = group.parent_path()) {
      for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (std::size_t bytes = 0; std::ifstream(mount / group / name) >> bytes) limit = std::min(limit, bytes);
      }
      if (group.empty()) break;
    }
  }
  return limit;
}

std::size_t buffer_share(std::size_t limit, int ranks) {
  // The program, MPI and the conditions take a fixed amount. Written data that have not yet reached the disk count
  // against the limit too.
  constexpr std::size_t fixed = std::size_t{96} << 20U;
  const std::size_t share = limit / static_cast<std::size_t>(ranks);
  return std::max(share / 4 + fixed, share / 8 * 7) - fixed;
}

}  // namespace fedreco
