#pragma once

#include <cstdint>
#include <filesystem>
#include <utility>

#include "core/bytes.hpp"

namespace fedreco::io {

struct FileError : std::runtime_error {
  FileError(const std::filesystem::path& path, const std::string& action, std::string why)
      : std::runtime_error(path.string() + ": cannot " + action + " it: " + why), cause(std::move(why)) {}

  std::string cause;
};

/// A file that any thread may read or write at any offset. A failure is a FileError.
class PlainFile {
 public:
  /// The file must not exist yet.
  static PlainFile create(const std::filesystem::path& path);
  static PlainFile open_to_write(const std::filesystem::path& path);
  static PlainFile open_to_read(const std::filesystem::path& path);
  /// The file that another library has open for reading, whatever has since happened to its name.
  static PlainFile duplicate(const std::filesystem::path& path, int descriptor);

  PlainFile(PlainFile&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  PlainFile& operator=(PlainFile&& other) noexcept;
  ~PlainFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Returns the number of bytes read, which is less only at the file's end.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> into) const;
  void write(std::uint64_t offset, Bytes bytes) const;
  /// These take the second buffer right after the first, in the same request.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> into, std::span<std::byte> then) const;
  void write(std::uint64_t offset, Bytes bytes, Bytes then) const;
  void resize(std::uint64_t size) const;
  /// Has the file system find room for that range in one piece. It is only a hint, and a failure is ignored.
  void reserve(std::uint64_t offset, std::uint64_t count) const;
  /// Starts writing that range to the disk and returns at once, so that a later flush has little to wait for.
  void start_flush(std::uint64_t offset, std::uint64_t count) const;
  void flush() const;
  /// Drops that range from the page cache, if it has reached the disk.
  void uncache(std::uint64_t offset, std::uint64_t count) const;

 private:
  PlainFile(std::filesystem::path path, int descriptor, const char* action);
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace fedreco::io
