#include "io/file/plain_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace fedreco::io {

PlainFile::PlainFile(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(flags == O_RDONLY ? "read" : "write");
}

PlainFile PlainFile::create(const std::filesystem::path& path) { return {path, O_RDWR | O_CREAT | O_EXCL}; }
PlainFile PlainFile::open_to_write(const std::filesystem::path& path) { return {path, O_RDWR}; }
PlainFile PlainFile::open_to_read(const std::filesystem::path& path) { return {path, O_RDONLY}; }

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

void PlainFile::resize(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("write");
}

void PlainFile::start_flush(std::uint64_t offset, std::uint64_t count) const {
  ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(count), SYNC_FILE_RANGE_WRITE);
}

void PlainFile::flush() const {
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

void PlainFile::uncache(std::uint64_t end) const {
  if (end > 0) ::posix_fadvise(descriptor_, 0, static_cast<off_t>(end), POSIX_FADV_DONTNEED);
}

void PlainFile::fail(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  throw std::runtime_error(path_.string() + ": cannot " + action + " it: " + cause);
}

}  // namespace fedreco::io
