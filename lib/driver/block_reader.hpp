#pragma once

#include "engine/block_input.hpp"
#include "plan/plan.hpp"

namespace fedreco {

/// Reads the fragments that the job's steps need. It keeps one input open at a time.
class BlockReader {
 public:
  /// `job` must outlive the reader.
  explicit BlockReader(const Job& job) : job_(job), detectors_(detectors_read_by(job.config)) {}

  /// Does nothing if that file is already open.
  void open(const std::filesystem::path& path);
  [[nodiscard]] const io::EventSource& file() const { return *file_; }

  /// As many of the first events as fit into one launch.
  [[nodiscard]] io::EventRange first_launch(io::EventRange events) const;
  [[nodiscard]] BlockInput read(io::EventRange events, Arena& pinned) const;

 private:
  const Job& job_;
  std::set<daq::Detector> detectors_;
  std::filesystem::path path_;
  std::unique_ptr<io::EventSource> file_;
};

}  // namespace fedreco
