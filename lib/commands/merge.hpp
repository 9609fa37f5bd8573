#pragma once

#include "io/file/output_file.hpp"
#include "io/text/file_list.hpp"
#include "plan/plan.hpp"

namespace fedreco {

struct MergeOptions {
  io::Destination output;
  int deflate_level = 0;
  bool partial = false;  ///< Join what is finished, although inputs are pending or have failed.
};

struct MergeSummary {
  std::size_t events = 0;
  std::size_t files = 0;
  std::size_t inputs_missing = 0;
  std::size_t events_given_up = 0;
  std::string configuration;
};

/// Joins outputs, and folders of them, in the given order into the file that one job over all their inputs would have
/// made. Throws InputError if no single job could have made them, or if some outputs of their campaign are missing.
MergeSummary merge_outputs(const io::Paths& outputs, const MergeOptions& options, const Warn& warn);

}  // namespace fedreco
