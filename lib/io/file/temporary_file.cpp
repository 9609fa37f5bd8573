#include "io/file/temporary_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <optional>
#include <random>
#include <set>

#include "core/text.hpp"

namespace fedreco::io {
namespace {

namespace fs = std::filesystem;

/// The names of this process's temporary files. The array is fixed because the signal handler may not allocate.
std::array<std::atomic<const char*>, 16> live_names{};

/// Returns false only if someone else holds the lock, so it always succeeds on a file system without locks. It does not
/// use flock, because HDF5 may take that lock on the same file.
bool try_lock(int descriptor, short type) {
  struct flock whole {};
  whole.l_type = type;
  return ::fcntl(descriptor, F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

/// The name that a temporary file was to get.
std::optional<fs::path> final_name(const fs::path& file) {
  const std::string number = file.stem().extension();
  if (file.extension() != ".tmp" || number.size() != 9) return std::nullopt;
  return parse_number<std::uint32_t>(number.substr(1), 16) ? std::optional(file.stem().stem()) : std::nullopt;
}

void remove_if_dead(const fs::path& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return;
  if (try_lock(descriptor, F_RDLCK)) ::unlink(file.c_str());
  ::close(descriptor);
}

}  // namespace

TemporaryFile::TemporaryFile(const fs::path& name)
    : path_(fmt::format("{}.{:08x}.tmp", name.string(), std::random_device()())) {
  // The name is registered before the file exists, so that a signal at any moment finds it.
  for (std::atomic<const char*>& slot : live_names) {
    const char* none = nullptr;
    if (slot_ == nullptr && slot.compare_exchange_strong(none, path_.c_str())) slot_ = &slot;
  }
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    if (slot_ != nullptr) *slot_ = nullptr;
    throw std::runtime_error(fmt::format("{}: cannot write it: {}", name.string(), std::strerror(errno)));
  }
  try_lock(descriptor_, F_WRLCK);
}

TemporaryFile::~TemporaryFile() {
  ::unlink(path_.c_str());
  if (slot_ != nullptr) *slot_ = nullptr;
  ::close(descriptor_);
}

void remove_temporaries_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    for (const char* name : live_names) {
      if (name != nullptr) ::unlink(name);
    }
    ::raise(signal);
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that is being ignored, as under nohup, must stay ignored.
    struct sigaction before {};
    if (::sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
      ::sigaction(signal, &action, nullptr);
  }
}

void remove_dead_temporaries(std::span<const fs::path> names) {
  std::map<fs::path, std::set<fs::path>> by_folder;
  for (const fs::path& name : names)
    by_folder[name.has_parent_path() ? name.parent_path() : "."].insert(name.filename());
  for (const auto& [folder, own] : by_folder) {
    std::error_code error;
    for (fs::directory_iterator file(folder, error); !error && file != fs::end(file); file.increment(error)) {
      const std::optional<fs::path> name = final_name(file->path());
      if (name && own.contains(*name)) remove_if_dead(file->path());
    }
  }
}

void remove_all_dead_temporaries(const fs::path& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator file(folder, error); !error && file != fs::end(file); file.increment(error)) {
    if (final_name(file->path())) remove_if_dead(file->path());
  }
}

}  // namespace fedreco::io
