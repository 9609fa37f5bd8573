#pragma once

#include "checkpoint/part_file.hpp"
#include "plan/job_record.hpp"

namespace fedreco {

/// The content of job.json, which describes the job that the parts in the same folder belong to.
struct Checkpoint {
  JobRecord record;
  std::size_t groups = 0;
  std::string layout;                    ///< A checksum of the schema.
  std::filesystem::path working_folder;  ///< The paths of the inputs are relative to this folder.
  std::size_t columns = 0;               ///< See PartKeys.

  static Checkpoint of(JobRecord record, const Schema& schema);
  /// Returns nothing if job.json is missing or damaged. Throws InputError if a later release wrote it.
  static std::optional<Checkpoint> read(const PartNames& names);
  void write(const PartNames& names) const;

  [[nodiscard]] PartKeys keys() const;
  /// The committed blocks of the inputs that are not skipped, in input order. No event occurs twice.
  [[nodiscard]] PartIndex committed(const PartNames& names) const;
  /// Reads all blocks that a part's index lists, and erases the entries of those that are damaged.
  void erase_damaged(const PartNames& names, std::uint64_t part, const Schema& schema) const;
};

/// The root rank's lock on the folder OUTPUT.parts. A second job on the same output is refused with an InputError. The
/// destructor removes the folder, unless it holds committed work.
class PartsFolder {
 public:
  explicit PartsFolder(const std::filesystem::path& output);
  ~PartsFolder();
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;

  /// Removes the files that hold no committed work: half-assembled outputs, and parts without an index.
  void remove_leftovers() const noexcept;
  void remove_drafts_except(const std::set<std::uint64_t>& kept) const;
  /// Records that every process has stopped writing to the draft, so that the next attempt may continue it.
  void release_draft(std::uint64_t draft) const noexcept;
  /// Returns whether the draft was released, and takes it back.
  [[nodiscard]] bool claim_draft(std::uint64_t draft) const;
  /// Removes all files of the checkpoint, including the committed work.
  void clear() const noexcept;

 private:
  PartNames names_;
  std::filesystem::path lock_path_;
  int lock_ = -1;
};

}  // namespace fedreco
