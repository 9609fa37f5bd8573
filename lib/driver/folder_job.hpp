#pragma once

#include "io/file/output_file.hpp"
#include "ledger/campaign_folder.hpp"
#include "mpi/world.hpp"

namespace fedreco {

/// The start and the end of a job that writes into a folder, shared by `import` and `run`. It lets a job with --force
/// resume without replacing the same outputs twice.
class FolderJob {
 public:
  /// `outputs` are the outputs of this shard.
  FolderJob(const World& world, const io::Destination& folder, const io::Paths& outputs)
      : world_(world), force_(folder.force), marker_(folder.path, outputs) {}

  /// Calls `find_finished` on all ranks and `save_manifest` on the root rank. Without --force, `find_finished` comes
  /// first, so that a job that is refused writes nothing. All ranks call it.
  void start(const std::function<void()>& find_finished, const std::function<void()>& save_manifest);
  /// Whether the output exists and may count as finished. With --force, it must have been made since the job first
  /// began.
  [[nodiscard]] bool may_reuse(const std::filesystem::path& output) const;
  /// All ranks call it when no output is left to make.
  void finish() const;

 private:
  const World& world_;
  bool force_;
  ForceMarker marker_;
  std::filesystem::file_time_type forced_since_;
};

}  // namespace fedreco
