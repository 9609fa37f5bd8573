#pragma once

// A file is written as NAME.XXXXXXXX.tmp, and renamed when it is complete.

#include <atomic>
#include <filesystem>
#include <span>

namespace fedreco::io {

/// An empty file beside `name`. It is locked while this lives, and removed in the end unless it was renamed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& name);
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  std::atomic<const char*>* slot_ = nullptr;
};

/// From now on SIGINT, SIGTERM and SIGHUP remove this process's temporary files before they end it.
void remove_temporaries_on_signals();

/// Removes the temporary files of those names that killed processes have left. It reads each folder once.
void remove_dead_temporaries(std::span<const std::filesystem::path> names);
/// The same for all names in a folder and its subfolders, where only fedreco writes.
void remove_all_dead_temporaries(const std::filesystem::path& folder);

}  // namespace fedreco::io
