#include "driver/folder_job.hpp"

namespace fedreco {

void FolderJob::start(const std::function<void()>& find_finished, const std::function<void()>& save_manifest) {
  if (!force_) find_finished();
  world_.on_root([&] {
    save_manifest();
    if (force_) forced_since_ = marker_.begin();
  });
  if (!force_) return;
  forced_since_ = world_.broadcast(forced_since_);
  find_finished();
}

bool FolderJob::may_reuse(const std::filesystem::path& output) const {
  return std::filesystem::exists(output) && (!force_ || std::filesystem::last_write_time(output) > forced_since_);
}

void FolderJob::finish() const {
  world_.on_root([&] {
    if (force_) marker_.end();
  });
}

}  // namespace fedreco
