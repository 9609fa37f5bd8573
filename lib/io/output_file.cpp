#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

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

}  // namespace

void Destination::check(std::span<const fs::path> inputs) const {
  std::error_code ignored;
  if (path.empty()) throw InputError("the output's name is empty");
  if (fs::is_directory(path, ignored) || !path.has_filename()) throw InputError(path, "this is a folder, not a file");
  if (!fs::is_directory(folder_of(path), ignored)) throw InputError(path, "its folder does not exist");
  if (::access(folder_of(path).c_str(), W_OK) != 0) {
    throw InputError(path, fmt::format("cannot write in its folder: {}", std::strerror(errno)));
  }
  if (!fs::exists(fs::symlink_status(path, ignored))) return;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, path, ignored)) throw InputError(path, "it is an input, so it cannot be the output");
  }
  if (fs::is_other(path, ignored)) throw InputError(path, "this is not a regular file");
  if (!force) throw InputError(path, already_exists);
}

void Destination::publish(const fs::path& finished) const {
  if (const int error = flush_to_disk(finished); error != 0) cannot_write(path, error);
  // Unlike a rename, a link refuses a name that was taken meanwhile. Not every file system has links.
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

PendingFile::PendingFile(Destination destination) : destination_(std::move(destination)) {
  destination_.check();
  temporary_ = fmt::format("{}.{:08x}.tmp", destination_.path.string(), std::random_device()());
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

BinaryWriter::BinaryWriter(const Destination& destination)
    : file_(destination), stream_(std::fopen(file_.temporary().c_str(), "wbx"), std::fclose) {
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
