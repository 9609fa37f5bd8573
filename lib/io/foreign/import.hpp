#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daq/detectors.hpp"
#include "io/file/output_file.hpp"
#include "io/store/event_pick.hpp"
#include "io/store/lineage.hpp"
#include "io/text/file_list.hpp"

namespace fedreco::io {

struct ImportOptions {
  daq::FedAssignment assignment;
  std::uint32_t run = 1;  ///< The run number for events that have no ids of their own.
  std::optional<std::string> root_branch;
  bool from_simulate = false;  ///< True if the events were made by `simulate` and then exported.
  std::optional<EventPick> pick;
  bool must_pick_any = false;  ///< Whether a raw file that would get none of the picked events is refused.
  int deflate_level = 0;
  bool skip_bad_files = false;
  std::function<void()> on_event;
  std::function<void(const MissingFile&)> on_failure;  ///< Called for each bad input, skipped or not.

  /// The options that affect the content of the raw file.
  [[nodiscard]] Json settings() const;
};

struct ImportTotals {
  std::size_t events = 0;
  std::size_t fragments = 0;
  std::size_t bytes = 0;
  std::size_t error_records = 0;
  std::size_t files_written = 0;
  std::size_t files_done_before = 0;
  std::vector<std::string> inputs_without_events;
  std::vector<std::string> skipped;  ///< The error message of each input that was skipped.

  void add(const ImportTotals& more);
  static auto fields(auto& self) {
    return std::tie(self.events, self.fragments, self.bytes, self.error_records, self.files_written,
                    self.files_done_before, self.inputs_without_events, self.skipped);
  }
};

/// Recognises each input's format by its content, and keeps every byte of every fragment. The inputs, skipped or not,
/// are added to `lineage`, which the file keeps. If every input is skipped, nothing is written.
ImportTotals import_events(const Paths& inputs, const Destination& output, const ImportOptions& options,
                           Lineage lineage = {});

/// Throws InputError if the file is of no kind that can be imported.
void check_container(const std::filesystem::path& path);

/// What a raw file records of the files that it was imported from.
struct ImportRecord {
  struct File {
    std::filesystem::path path;
    std::uint64_t bytes = 0;
    std::size_t events = 0;
    std::string checksum;  ///< The checksum and the stamp are empty in a raw file of the first release.
    std::string stamp;
  };

  std::vector<File> files;  ///< Empty if `simulate` made the raw file.
  Json settings;
  std::string content_id;

  /// Throws InputError.
  static ImportRecord of(const h5::File& raw_file);
};

/// Whether the output exists and holds what importing the input would give. A changed file date alone does not count.
bool is_imported(const std::filesystem::path& input, const std::filesystem::path& output, const ImportOptions& options);

}  // namespace fedreco::io
