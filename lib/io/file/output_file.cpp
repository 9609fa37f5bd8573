#include "io/file/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <optional>

#include "core/input_error.hpp"

namespace fedreco::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* already_exists = "it exists; give --force to replace it";

[[noreturn]] void cannot_write(const fs::path& path, int error) {
  throw std::runtime_error(fmt::format("{}: cannot write it: {}", path.string(), std::strerror(error)));
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// Returns errno, or 0.
int flush_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = ::fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
  ::close(descriptor);
  return error;
}

using Inode = std::pair<dev_t, ino_t>;

std::optional<Inode> inode_of(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(Inode(status.st_dev, status.st_ino)) : std::nullopt;
}

const fs::path& prepared(const Destination& destination) {
  destination.check();
  if (!destination.is_swept) remove_dead_temporaries({&destination.path, 1});
  return destination.path;
}

}  // namespace

void expect_no_input_among(std::span<const fs::path> outputs, std::span<const fs::path> inputs) {
  std::map<Inode, const fs::path*> existing;
  for (const fs::path& output : outputs) {
    if (const auto inode = inode_of(output)) existing[*inode] = &output;
  }
  if (existing.empty()) return;
  for (const fs::path& input : inputs) {
    const auto inode = inode_of(input);
    if (inode && existing.contains(*inode))
      throw InputError(*existing[*inode], "it is an input, so it cannot be the output");
  }
}

void Destination::check(std::span<const fs::path> inputs) const {
  std::error_code ignored;
  if (path.empty()) throw InputError("the output's name is empty");
  if (fs::is_directory(path, ignored) || !path.has_filename()) throw InputError(path, "this is a folder, not a file");
  if (!fs::is_directory(folder_of(path), ignored)) throw InputError(path, "its folder does not exist");
  if (::access(folder_of(path).c_str(), W_OK) != 0) {
    throw InputError(path, fmt::format("cannot write in its folder: {}", std::strerror(errno)));
  }
  if (!fs::exists(fs::symlink_status(path, ignored))) return;
  expect_no_input_among({&path, 1}, inputs);
  if (fs::is_other(path, ignored)) throw InputError(path, "this is not a regular file");
  if (!force) throw InputError(path, already_exists);
}

void Destination::publish(const fs::path& finished) const {
  if (const int error = flush_to_disk(finished); error != 0) cannot_write(path, error);
  // Unlike a rename, a hard link fails if another process has taken the name meanwhile. Some file systems have no hard
  // links, and get the rename.
  if (!force && ::link(finished.c_str(), path.c_str()) == 0) {
    fs::remove(finished);
  } else {
    if (!force && fs::exists(fs::symlink_status(path))) throw InputError(path, already_exists);
    if (std::rename(finished.c_str(), path.c_str()) != 0) cannot_write(path, errno);
  }
  flush_to_disk(folder_of(path));
}

void write_text(const Destination& destination, std::string_view text) {
  BinaryWriter file(destination);
  file.write(bytes_of(text));
  file.publish();
}

void flush_folder(const fs::path& folder) { flush_to_disk(folder); }

PendingFile::PendingFile(Destination destination)
    : destination_(std::move(destination)), temporary_(prepared(destination_)) {}

BinaryWriter::BinaryWriter(const Destination& destination)
    : file_(destination), stream_(std::fopen(file_.temporary().c_str(), "wb"), std::fclose) {
  check(stream_ != nullptr);
}

void BinaryWriter::write(Bytes bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
  size_ += bytes.size();
}

void BinaryWriter::overwrite_start(Bytes bytes) {
  check(std::fseek(stream_.get(), 0, SEEK_SET) == 0);
  check(std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
  check(std::fseek(stream_.get(), 0, SEEK_END) == 0);
}

void BinaryWriter::publish() {
  check(std::fclose(stream_.release()) == 0);
  file_.publish();
}

void BinaryWriter::check(bool succeeded) const {
  if (!succeeded) cannot_write(file_.final_name(), errno);
}

}  // namespace fedreco::io
