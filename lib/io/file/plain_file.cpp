#include "io/file/plain_file.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace fedreco::io {
namespace {

int open_with(const std::filesystem::path& path, int flags) { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); }

std::array<iovec, 2> both(Bytes first, Bytes second) {
  return {
      {{const_cast<std::byte*>(first.data()), first.size()}, {const_cast<std::byte*>(second.data()), second.size()}}};
}

}  // namespace

PlainFile::PlainFile(std::filesystem::path path, int descriptor, const char* action)
    : path_(std::move(path)), descriptor_(descriptor) {
  if (descriptor_ < 0) fail(action);
}

PlainFile PlainFile::create(const std::filesystem::path& path) {
  return {path, open_with(path, O_RDWR | O_CREAT | O_EXCL), "write"};
}

PlainFile PlainFile::open_to_write(const std::filesystem::path& path) {
  return {path, open_with(path, O_RDWR), "write"};
}

PlainFile PlainFile::open_to_read(const std::filesystem::path& path) {
  return {path, open_with(path, O_RDONLY), "read"};
}

PlainFile PlainFile::duplicate(const std::filesystem::path& path, int descriptor) {
  return {path, ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "read"};
}

PlainFile& PlainFile::operator=(PlainFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

PlainFile::~PlainFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::size_t PlainFile::read(std::uint64_t offset, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = ::pread(descriptor_, &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail("read");
    if (got > 0) done += got;
  }
  return done;
}

void PlainFile::write(std::uint64_t offset, Bytes bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t put = ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (put < 0 && errno != EINTR) fail("write");
    if (put > 0) done += put;
  }
}

// A request for two buffers may be cut short like any other. The plain calls then do the rest, or report the error.

std::size_t PlainFile::read(std::uint64_t offset, std::span<std::byte> into, std::span<std::byte> then) const {
  const ssize_t got = ::preadv(descriptor_, both(into, then).data(), 2, static_cast<off_t>(offset));
  if (got == std::ssize(into) + std::ssize(then)) return got;
  return read(offset, into) + read(offset + into.size(), then);
}

void PlainFile::write(std::uint64_t offset, Bytes bytes, Bytes then) const {
  const ssize_t put = ::pwritev(descriptor_, both(bytes, then).data(), 2, static_cast<off_t>(offset));
  if (put == std::ssize(bytes) + std::ssize(then)) return;
  write(offset, bytes);
  write(offset + bytes.size(), then);
}

void PlainFile::resize(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("write");
}

void PlainFile::reserve(std::uint64_t offset, std::uint64_t count) const {
  if (count > 0) ::fallocate(descriptor_, 0, static_cast<off_t>(offset), static_cast<off_t>(count));
}

void PlainFile::start_flush(std::uint64_t offset, std::uint64_t count) const {
  ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(count), SYNC_FILE_RANGE_WRITE);
}

void PlainFile::flush() const {
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

void PlainFile::uncache(std::uint64_t offset, std::uint64_t count) const {
  ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(count), POSIX_FADV_DONTNEED);
}

void PlainFile::fail(const char* action) const {
  throw FileError(path_, action, std::generic_category().message(errno));
}

}  // namespace fedreco::io
