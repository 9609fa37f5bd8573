#include "io/file/input_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "core/input_error.hpp"

namespace fedreco::io {
namespace {

PlainFile open_regular(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw InputError(path, "cannot open it: " + error.message());
  if (std::filesystem::is_directory(status)) throw InputError(path, "this is a folder, not a file");
  if (!std::filesystem::is_regular_file(status)) throw InputError(path, "this is not a regular file");
  try {
    return PlainFile::open_to_read(path);
  } catch (const FileError& failure) {
    throw InputError(path, "cannot open it: " + failure.cause);
  }
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(open_regular(path_)), size_(std::filesystem::file_size(path_)) {}

bool InputFile::starts_with(std::string_view magic) const {
  return holds(0, magic.size()) && as_text(read(0, magic.size(), "its first bytes")) == magic;
}

void InputFile::require(std::uint64_t offset, std::uint64_t count, std::string_view what) const {
  if (holds(offset, count)) return;
  fail(fmt::format("the file is truncated: {} needs {} bytes from byte {}, and the file has {}", what, count, offset,
                   size_));
}

std::vector<std::byte> InputFile::read(std::uint64_t offset, std::size_t count, std::string_view what) const {
  require(offset, count, what);
  std::vector<std::byte> bytes(count);
  read(offset, bytes, what);
  return bytes;
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> into, std::string_view what) const {
  require(offset, into.size(), what);
  std::string cause = "the file has shrunk";
  try {
    if (file_.read(offset, into) == into.size()) return;
  } catch (const FileError& failure) {
    cause = failure.cause;
  }
  fail(fmt::format("cannot read {} at byte {}: {}", what, offset, cause));
}

void InputFile::fail(const std::string& cause) const { throw InputError(path_, cause); }

std::vector<std::byte> read_table_file(const std::filesystem::path& path, std::size_t bytes_limit) {
  const InputFile file(path);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(path.c_str(), "rb"), gzclose);
  if (!stream) file.fail(fmt::format("cannot open it: {}", std::strerror(errno)));
  const auto read = [&](std::span<std::byte> into) {
    const std::size_t got = gzfread(into.data(), 1, into.size(), stream.get());
    int status = Z_OK;
    gzerror(stream.get(), &status);
    if (status == Z_ERRNO) file.fail(fmt::format("cannot read it: {}", std::strerror(errno)));
    if (status != Z_OK) file.fail(status == Z_BUF_ERROR ? "the gzip file is truncated" : "the gzip file is damaged");
    return got;
  };
  // The content is measured first, so that a file over the limit takes no memory.
  std::size_t size = 0;
  std::vector<std::byte> piece(1 << 18);
  for (std::size_t got = read(piece); got > 0; got = read(piece)) {
    size += got;
    if (size > bytes_limit)
      file.fail(fmt::format("it is larger than the limit of {} MiB for a table", bytes_limit >> 20U));
  }
  gzrewind(stream.get());
  std::vector<std::byte> bytes(size);
  bytes.resize(read(bytes));
  return bytes;
}

}  // namespace fedreco::io
