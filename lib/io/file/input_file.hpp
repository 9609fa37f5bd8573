#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "io/file/plain_file.hpp"

namespace fedreco::io {

/// A regular file, which any thread may read at any offset. Every failure is an InputError that names it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t count) const {
    return offset <= size_ && count <= size_ - offset;
  }
  [[nodiscard]] bool starts_with(std::string_view magic) const;

  /// `what` is the thing being read, for the message if the file ends first.
  void require(std::uint64_t offset, std::uint64_t count, std::string_view what) const;
  [[nodiscard]] std::vector<std::byte> read(std::uint64_t offset, std::size_t count, std::string_view what) const;
  void read(std::uint64_t offset, std::span<std::byte> into, std::string_view what) const;

  template <class T>
  [[nodiscard]] T read_value(std::uint64_t offset, std::string_view what) const {
    return load<T>(read(offset, sizeof(T), what), 0);
  }

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::filesystem::path path_;
  PlainFile file_;
  std::uint64_t size_ = 0;
};

inline constexpr std::size_t table_file_bytes_limit = std::size_t{64} << 20U;

/// Reads a whole map, calibration or job file, and unzips it if it is gzipped.
std::vector<std::byte> read_table_file(const std::filesystem::path& path,
                                       std::size_t bytes_limit = table_file_bytes_limit);

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

}  // namespace fedreco::io
