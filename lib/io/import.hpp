#pragma once

#include <filesystem>
#include <vector>

#include "daq/detectors.hpp"
#include "io/output_file.hpp"

namespace fedreco::io {

struct ImportOptions {
  std::vector<std::filesystem::path> inputs;
  Destination output;
  daq::FedAssignment assignment;
  std::uint32_t run = 1;  ///< For events that come with no ids.
  int deflate_level = 0;
};

struct ImportTotals {
  std::size_t events = 0;
  std::size_t fragments = 0;
  std::size_t bytes = 0;
  std::size_t error_records = 0;
  std::vector<std::filesystem::path> inputs_without_events;
};

/// Tells the containers apart by their content, and keeps every byte of every fragment.
ImportTotals import_events(const ImportOptions& options);

}  // namespace fedreco::io
