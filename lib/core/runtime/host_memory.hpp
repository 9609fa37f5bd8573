#pragma once

#include <cstddef>
#include <filesystem>

namespace fedreco {

/// In bytes: the node's memory, or the lowest limit of this process's control group and those above it. Slurm and
/// containers set those. /proc and /sys are looked for in `root`.
std::size_t host_memory_limit(const std::filesystem::path& root = "/");

/// What the buffers of one of that many ranks may take of such a limit.
std::size_t buffer_share(std::size_t limit, int ranks);

}  // namespace fedreco
