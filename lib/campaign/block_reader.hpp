#pragma once

#include "campaign/engine.hpp"
#include "campaign/plan.hpp"
#include "io/raw_reader.hpp"

namespace fedreco::campaign {

/// Reads the fragments that a task's steps need, with one input open at a time.
class BlockReader {
 public:
  explicit BlockReader(const Task& task);

  /// The block itself, or pieces of it if it has more raw data than one launch should take. That bounds the memory.
  std::vector<Stretch> split(const Stretch& block);
  BlockInput read(const Stretch& block, Arena& pinned);
  const io::RawReader& file_of(const Stretch& block);

 private:
  std::vector<std::filesystem::path> inputs_;
  std::set<daq::Detector> detectors_;
  bool allow_builtin_;
  std::size_t open_input_ = 0;
  std::unique_ptr<io::RawReader> file_;
};

/// A block of no events, for which the steps make their collections with no rows.
BlockInput empty_block(Arena& pinned);

}  // namespace fedreco::campaign
