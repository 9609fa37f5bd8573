#pragma once

#include "checkpoint/checkpoint.hpp"
#include "core/memory_budget.hpp"
#include "driver/block_reader.hpp"
#include "engine/block_results.hpp"

namespace fedreco {

/// What a stream or a rank has done.
struct WorkCounters {
  std::size_t events = 0;
  std::size_t blocks = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;  ///< The bytes written to the parts.
  Timers timers;
  Totals<std::int64_t> rows;

  void add(const WorkCounters& more);
  static auto fields(auto& self) {
    return std::tie(self.events, self.blocks, self.bytes_read, self.bytes_written, self.timers, self.rows);
  }
};

/// Reads events from an input, runs an engine on them, and writes the results to a part. One thread uses it at a time.
/// A rank has several streams, each with its own pinned buffers and execution-space instance, so that one can read or
/// write while another computes.
class Stream {
 public:
  Stream(const Job& job, const io::Conditions& conditions, std::unique_ptr<Engine> engine, std::size_t memory_bytes);

  /// Processes as many of the block's first events as fit in one launch. Throws BadInput for a fault in the input.
  StoredBlock launch(const InputRecord& input, const InputRange& block, PartWriter& part);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] Timers& timers() { return counters_.timers; }
  [[nodiscard]] WorkCounters counters() const;

 private:
  BlockResults process(const BlockInput& input, const io::EventErrors& import_errors);
  StoredBlock try_launch(io::EventRange events, PartWriter& part);
  void release_buffers();

  const Job& job_;
  const io::Conditions& conditions_;
  MemoryBudget budget_;
  BlockReader reader_;
  Arena input_memory_;
  std::unique_ptr<Engine> engine_;
  Schema schema_;
  WorkCounters counters_;
  std::size_t events_that_fit_;
  std::size_t launches_since_out_of_memory_ = 0;
};

/// The memory budget of one rank, in bytes.
std::size_t memory_budget(const Job& job);
/// The number of streams that the job asks for, or else the number that suits the back end and the memory budget.
int stream_count(const Job& job);
std::vector<Stream> make_streams(const Job& job, const io::Conditions& conditions);

}  // namespace fedreco
