#include "io/file/file_system.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <cstdint>

namespace fedreco::io {

FileSystem FileSystem::of(const std::filesystem::path& path) {
  constexpr std::uint32_t lustre = 0x0BD00BD0;
  constexpr std::uint32_t gpfs = 0x47504653;
  constexpr std::uint32_t ceph = 0x00C36400;
  constexpr std::uint32_t xfs = 0x58465342;
  struct statfs status {};
  if (::statfs(path.c_str(), &status) != 0) return {};
  const auto type = static_cast<std::uint32_t>(status.f_type);
  return {.shares_pages = type == lustre || type == gpfs || type == ceph,
          .has_one_writer = type == EXT4_SUPER_MAGIC || type == xfs || type == TMPFS_MAGIC,
          .likes_reserving = type == EXT4_SUPER_MAGIC};
}

}  // namespace fedreco::io
