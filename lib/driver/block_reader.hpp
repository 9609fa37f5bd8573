#pragma once

#include "engine/engine.hpp"
#include "io/store/raw_reader.hpp"
#include "plan/plan.hpp"

namespace fedreco {

/// Reads the fragments that a task's steps need, with one input open at a time.
class BlockReader {
 public:
  explicit BlockReader(const Job& job);

  /// Nothing happens if it is open already.
  void open(const std::filesystem::path& path);
  [[nodiscard]] const io::RawReader& file() const { return *file_; }

  /// The first of the events, or all, if one launch should take that much raw data. That bounds the memory.
  [[nodiscard]] io::EventRange first_launch(io::EventRange events) const;
  [[nodiscard]] BlockInput read(io::EventRange events, Arena& pinned) const;

 private:
  std::set<daq::Detector> detectors_;
  std::unique_ptr<io::RawReader> file_;
};

/// A block of no events, for which the steps make their collections with no rows.
BlockInput empty_block(Arena& pinned);

}  // namespace fedreco
