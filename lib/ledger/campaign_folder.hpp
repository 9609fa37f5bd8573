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

/// What one job was asked to put into a folder. All shards of a job have the same list.
struct JobManifest {
  struct File {
    std::filesystem::path input;
    std::filesystem::path name;  ///< Of its output, within the folder.
    std::string import_id{};     ///< See import_id. Empty for `run`, and for an input that was not there.
  };

  Stage stage = Stage::run;
  std::vector<File> files;
  ProcessingSettings settings{};  ///< These three are for `run`.
  io::Lineage lineage{};          ///< Of the job as a whole. Each output has its own too.
  bool has_max_events = false;

  /// Throws InputError if none of the inputs exists.
  static JobManifest of(Stage stage, const io::Paths& inputs, const io::Paths& outputs,
                        const std::filesystem::path& folder);
};

/// Differs if the same file would be imported with another size or with other settings.
std::string import_id(std::uint64_t bytes, const io::Json& settings);

/// A folder with an output for each input. In .fedreco it keeps the list of every job that has used it, and the causes
/// of failures. Any number of jobs may use it at the same time.
class CampaignFolder {
 public:
  /// Reads the lists, if there are any. Throws InputError.
  explicit CampaignFolder(const std::filesystem::path& folder);
  /// Nothing if no job has used it.
  static std::optional<Stage> stage_of(const std::filesystem::path& folder);

  struct Listing {
    const JobManifest* manifest;
    const JobManifest::File* file;
  };
  /// By name: what each job said of that output, the latest last.
  using ExpectedOutputs = std::map<std::filesystem::path, std::vector<Listing>>;

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  /// The latest last.
  [[nodiscard]] const std::vector<std::shared_ptr<const JobManifest>>& jobs() const { return jobs_; }
  [[nodiscard]] const ExpectedOutputs& expected_outputs() const { return expected_outputs_; }

  /// The folder as it would be with this job as its latest. Throws InputError if it is the other command's.
  [[nodiscard]] CampaignFolder with(JobManifest manifest) const;
  /// Makes the folder, and notes its latest job there.
  void save_latest_job() const;

 private:
  void add(JobManifest manifest);

  std::filesystem::path folder_;
  std::vector<std::shared_ptr<const JobManifest>> jobs_;
  ExpectedOutputs expected_outputs_;
  std::int64_t last_number_ = 0;
  std::string last_id_;
};

/// Why outputs of a campaign's folder could not be made. It reads no list, so that every rank can afford one.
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

/// Lets a job with --force resume: it need not replace again what it has replaced since it began.
class ForceMarker {
 public:
  ForceMarker(const std::filesystem::path& folder, const io::Paths& outputs);

  /// When it began: now, unless it is being resumed.
  [[nodiscard]] std::filesystem::file_time_type begin() const;
  void end() const;

 private:
  std::filesystem::path marker_;
};

/// Whether the name is among a campaign's records or within a checkpoint.
bool is_among_records(const std::filesystem::path& path);

}  // namespace fedreco
