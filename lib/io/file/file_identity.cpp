#include "io/file/file_identity.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "io/file/checksums.hpp"

namespace fedreco::io {

std::filesystem::path location_of(const std::filesystem::path& path) {
  const std::filesystem::path absolute = std::filesystem::current_path() / path;
  std::error_code error;
  const std::filesystem::path found = std::filesystem::weakly_canonical(absolute, error);
  const std::filesystem::path location = error ? absolute.lexically_normal() : found;
  return location.has_filename() ? location : location.parent_path();
}

std::string short_id(std::string_view text) {
  // This is the 64-bit FNV-1a. With 32 bits, some of a million file names would collide.
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : text) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::string stamp_of(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return "";
  // The ctime is included because no program can set it. The device number is left out because it differs between the
  // nodes of a cluster.
  return short_id(fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                              status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
}

std::string checksum_of(const InputFile& file) {
  constexpr std::uint64_t piece = 1 << 16;
  std::uint32_t crc = 0;
  for (std::uint64_t at = 0; at < file.size(); at += piece) {
    crc = crc32c(file.read(at, std::min(piece, file.size() - at), "its content"), crc);
  }
  return fmt::format("{:08x}", crc);
}

}  // namespace fedreco::io
