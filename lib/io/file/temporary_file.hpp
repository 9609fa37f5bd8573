#pragma once

// A file is written as NAME.XXXXXXXX.tmp, and renamed when it is complete.

#include <atomic>
#include <filesystem>
#include <span>

namespace fedreco::io {

/// An empty file beside `name`. The file is locked while this object exists, and is then removed unless it was renamed.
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

/// Makes SIGINT, SIGTERM and SIGHUP remove this process's temporary files before they end the process.
void remove_temporaries_on_signals();

/// Removes the temporary files of those names that killed processes have left. It reads each folder once.
void remove_dead_temporaries(std::span<const std::filesystem::path> names);
/// Removes every such file in a folder and its subfolders. Use it only for a folder in which only fedreco writes.
void remove_all_dead_temporaries(const std::filesystem::path& folder);

}  // namespace fedreco::io
