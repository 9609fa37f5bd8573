#pragma once

#include "checkpoint/part_file.hpp"
#include "plan/job_record.hpp"

namespace fedreco {

/// The layout of a group of the output.
struct GroupSchema {
  std::string name;
  bool has_offsets;
  std::vector<ColumnInfo> columns;
};
using Schema = std::vector<GroupSchema>;

/// The content of job.json: what the parts beside it belong to.
struct Checkpoint {
  JobRecord record;
  std::size_t groups = 0;
  std::string layout;                    ///< A checksum of the schema.
  std::filesystem::path working_folder;  ///< To which the inputs' paths are relative.
  bool has_extended_entries = true;      ///< See PartKeys.

  static Checkpoint of(JobRecord record, const Schema& schema);
  /// Nothing if it is missing or damaged. Throws InputError for one of a later release.
  static std::optional<Checkpoint> read(const PartNames& names);
  void write(const PartNames& names) const;

  [[nodiscard]] PartKeys keys() const;
  /// The committed blocks of the inputs that are not skipped, in input order, with no event twice.
  [[nodiscard]] PartIndex committed(const PartNames& names) const;
};

/// The first rank's hold on OUTPUT.parts. A second job on the same output is refused with an InputError. In the end the
/// folder is removed, unless it holds committed work.
class PartsFolder {
 public:
  explicit PartsFolder(const std::filesystem::path& output);
  ~PartsFolder();
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;

  /// Removes what holds no committed work: half-assembled outputs, and parts without an index.
  void remove_leftovers() const noexcept;
  /// Removes the committed work too.
  void clear() const noexcept;

 private:
  PartNames names_;
  std::filesystem::path lock_path_;
  int lock_ = -1;
};

}  // namespace fedreco
