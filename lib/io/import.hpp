#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daq/detectors.hpp"
#include "io/output_file.hpp"

namespace fedreco::io {

struct ImportOptions {
  std::vector<std::filesystem::path> inputs;
  Destination output;
  daq::FedAssignment assignment;
  std::uint32_t run = 1;  ///< For events that come with no ids.
  std::optional<std::string> root_branch;
  bool from_simulate = false;  ///< The events are the built-in detector's, and came by way of export.
  int deflate_level = 0;
  bool skip_bad_files = false;
  std::function<void()> on_event;
};

struct ImportTotals {
  std::size_t events = 0;
  std::size_t fragments = 0;
  std::size_t bytes = 0;
  std::size_t error_records = 0;
  std::size_t files_written = 0;
  std::size_t files_done_before = 0;
  std::vector<std::string> inputs_without_events;
  std::vector<std::string> skipped;  ///< Why, for each input that was.

  void add(const ImportTotals& more);
  static auto fields(auto& self) {
    return std::tie(self.events, self.fragments, self.bytes, self.error_records, self.files_written,
                    self.files_done_before, self.inputs_without_events, self.skipped);
  }
};

/// Tells the containers apart by their content, and keeps every byte of every fragment. If every input is skipped,
/// nothing is written.
ImportTotals import_events(const ImportOptions& options);

/// Throws InputError if the file is of no kind that can be imported.
void check_container(const std::filesystem::path& path);

/// Whether the output is there, and was made from its one input, as that is now, with the same settings.
bool is_imported(const ImportOptions& options);

}  // namespace fedreco::io
