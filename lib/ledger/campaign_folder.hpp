#pragma once

#include <map>
#include <memory>
#include <optional>

#include "io/store/lineage.hpp"
#include "io/text/file_list.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

/// The command whose outputs a folder holds.
enum class Stage : std::uint8_t { import, run };

/// The record of what one job was asked to put into a folder. All shards of a job have the same manifest.
struct JobManifest {
  struct File {
    std::filesystem::path input;
    std::filesystem::path name;  ///< The name of its output, relative to the folder.
    std::string import_id{};     ///< See import_id. It is empty for `run`, and for an input that did not exist.
  };

  Stage stage = Stage::run;
  std::vector<File> files;
  ProcessingSettings settings{};  ///< Only `run` sets this member and the next two.
  io::Lineage lineage{};          ///< The lineage of the whole job. Each output also has its own.
  bool has_max_events = false;

  /// Throws InputError if none of the inputs exists.
  static JobManifest of(Stage stage, const io::Paths& inputs, const io::Paths& outputs,
                        const std::filesystem::path& folder);
};

/// An id that changes when the size of the input file or the settings of the import change.
std::string import_id(std::uint64_t bytes, const io::Json& settings);

/// A folder with one output per input. Its subfolder .fedreco keeps the manifest of every job that has used it, and the
/// causes of failures. Any number of jobs may use the folder at the same time.
class CampaignFolder {
 public:
  /// Reads the manifests, if there are any. Throws InputError.
  explicit CampaignFolder(const std::filesystem::path& folder);
  /// Returns nothing if no job has used the folder.
  static std::optional<Stage> stage_of(const std::filesystem::path& folder);

  struct Listing {
    const JobManifest* manifest;
    const JobManifest::File* file;
  };
  /// For each output name, the entry of every job that lists it, from the oldest job to the latest.
  using ExpectedOutputs = std::map<std::filesystem::path, std::vector<Listing>>;

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  /// From the oldest job to the latest.
  [[nodiscard]] const std::vector<std::shared_ptr<const JobManifest>>& jobs() const { return jobs_; }
  [[nodiscard]] const ExpectedOutputs& expected_outputs() const { return expected_outputs_; }

  /// A copy with this job added as the latest. Throws InputError if the folder holds another command's outputs.
  [[nodiscard]] CampaignFolder with(JobManifest manifest) const;
  /// Creates the folder, and writes the manifest of the latest job there.
  void save_latest_job() const;

 private:
  void add(JobManifest manifest);

  std::filesystem::path folder_;
  std::vector<std::shared_ptr<const JobManifest>> jobs_;
  ExpectedOutputs expected_outputs_;
  std::int64_t last_number_ = 0;
  std::string last_id_;
};

/// Records why outputs of a campaign folder could not be made. It reads no manifest, so it is cheap on every rank.
class FailureNotes {
 public:
  explicit FailureNotes(std::filesystem::path folder) : folder_(std::move(folder)) {}

  struct Failure {
    std::string error;
    io::Sections sections = io::Sections::unknown();
  };

  void note(const std::filesystem::path& output, const Failure& failure) const;
  void forget(const std::filesystem::path& output) const;
  [[nodiscard]] std::optional<Failure> find(const std::filesystem::path& output) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::filesystem::path& output) const;

  std::filesystem::path folder_;
};

/// A file that marks an unfinished job with --force. When that job resumes, it keeps the outputs that are newer than
/// the marker.
class ForceMarker {
 public:
  ForceMarker(const std::filesystem::path& folder, const io::Paths& outputs);

  /// Creates the marker if it is missing, and returns its time.
  [[nodiscard]] std::filesystem::file_time_type begin() const;
  void end() const;

 private:
  std::filesystem::path marker_;
};

/// Whether the path lies in a campaign's .fedreco or in a checkpoint.
bool is_among_records(const std::filesystem::path& path);

}  // namespace fedreco
