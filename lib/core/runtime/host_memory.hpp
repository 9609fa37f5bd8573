#pragma once

#include <cstddef>
#include <filesystem>

namespace fedreco {

/// The memory that this process may use, in bytes. That is the node's memory, or the lowest limit of the process's
/// control group and the groups above it, which Slurm and containers set. /proc and /sys are looked for in `root`.
std::size_t host_memory_limit(const std::filesystem::path& root = "/");

/// How much of such a limit one rank's buffers may take, when that many ranks share it.
std::size_t buffer_share(std::size_t limit, int ranks);

}  // namespace fedreco
