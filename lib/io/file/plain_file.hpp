#pragma once

#include <cstdint>
#include <filesystem>
#include <utility>

#include "core/bytes.hpp"

namespace fedreco::io {

/// A file that any thread may read or write at any offset. A failure is a std::runtime_error that names it.
class PlainFile {
 public:
  /// The file must not exist yet.
  static PlainFile create(const std::filesystem::path& path);
  static PlainFile open_to_write(const std::filesystem::path& path);
  static PlainFile open_to_read(const std::filesystem::path& path);

  PlainFile(PlainFile&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  PlainFile& operator=(PlainFile&& other) noexcept;
  ~PlainFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Returns the number of bytes read, which is less only at the file's end.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> into) const;
  void write(std::uint64_t offset, Bytes bytes) const;
  void resize(std::uint64_t size) const;
  /// Starts writing that range to the disk and returns at once, so that a later flush has little to wait for.
  void start_flush(std::uint64_t offset, std::uint64_t count) const;
  void flush() const;
  /// Drops the bytes before `end` from the page cache, if they have reached the disk.
  void uncache(std::uint64_t end) const;

 private:
  PlainFile(std::filesystem::path path, int flags);
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace fedreco::io
