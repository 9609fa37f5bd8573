#pragma once

#include "engine/block_input.hpp"
#include "io/store/raw_reader.hpp"
#include "plan/plan.hpp"

namespace fedreco {

/// Reads the fragments that the job's steps need. It keeps one input open at a time.
class BlockReader {
 public:
  explicit BlockReader(const Job& job) : detectors_(detectors_read_by(job.config)) {}

  /// Does nothing if that file is already open.
  void open(const std::filesystem::path& path);
  [[nodiscard]] const io::RawReader& file() const { return *file_; }

  /// As many of the first events as fit into one launch.
  [[nodiscard]] io::EventRange first_launch(io::EventRange events) const;
  [[nodiscard]] BlockInput read(io::EventRange events, Arena& pinned) const;

 private:
  std::set<daq::Detector> detectors_;
  std::unique_ptr<io::RawReader> file_;
};

}  // namespace fedreco
