#pragma once

#include <functional>

#include "checkpoint/checkpoint.hpp"
#include "core/memory_budget.hpp"
#include "driver/block_reader.hpp"
#include "driver/work_counters.hpp"
#include "engine/block_results.hpp"

namespace fedreco {

/// The raw data of one launch.
struct LaunchInput {
  InputRange range;
  BlockInput fragments;
  std::uint64_t checksum = 0;
};

/// The results of one launch, until they are written.
struct LaunchResults {
  StoredBlock block;
  std::vector<Bytes> columns;     ///< In the order of columns_of.
  const Arena* memory = nullptr;  ///< It holds most columns, and `owner` holds the rest.
  std::shared_ptr<const void> owner;
};

/// What a stream does with a block. It is compute_block, unless a benchmark replaces it.
using Compute = std::function<BlockResults(const JobConfig&, Engine&, const BlockInput&, Timers&, Arena*)>;

/// An engine with its buffers and its share of the memory budget. While one thread computes a launch, another may read
/// the next, and others may write the results of earlier ones.
class Stream {
 public:
  Stream(const Job& job, const io::Conditions& conditions, std::unique_ptr<Engine> engine, std::size_t memory_bytes,
         std::size_t result_buffers, Compute compute);

  /// Reads as many of the first events as fit in one launch. The data stay valid until the next call but one. Throws
  /// BadInput or OutOfMemory.
  LaunchInput read(const InputRecord& input, InputRange range);
  /// `memory` is one of `result_buffers`. Throws OutOfMemory.
  LaunchResults compute(const LaunchInput& input, Arena& memory);

  /// The most events that the next launch should have. Call it once for each launch.
  std::size_t next_launch_size();
  /// After memory has run out even for one event, the stream holds only one launch at a time for a while.
  [[nodiscard]] bool overlaps_launches() const { return !is_lean_; }
  [[nodiscard]] std::span<Arena> result_buffers() { return std::span(results_).first(is_lean_ ? 1 : results_.size()); }
  [[nodiscard]] std::span<Arena> all_result_buffers() { return results_; }
  /// Frees all buffers, none of which may be in use, and makes the next launches need less than this one. Throws if
  /// they cannot.
  void shrink(const InputRecord& input, io::EventRange events, const OutOfMemory& error);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] Timers& timers() { return counters_.timers; }
  [[nodiscard]] WorkCounters counters() const;

 private:
  void release_buffers();

  const Job& job_;
  const io::Conditions& conditions_;
  MemoryBudget budget_;
  BlockReader reader_;
  std::vector<Arena> inputs_;
  std::vector<Arena> results_;
  std::unique_ptr<Engine> engine_;
  Compute compute_;
  Schema schema_;
  WorkCounters counters_;
  std::size_t reads_ = 0;
  std::size_t events_that_fit_;
  std::size_t launches_since_out_of_memory_ = 0;
  bool is_lean_ = false;
};

/// The memory budget of one rank, in bytes.
std::size_t memory_budget(const Job& job);
/// The number of streams that the job asks for, or else the number that suits the back end and the memory budget.
int stream_count(const Job& job);
std::vector<Stream> make_streams(const Job& job, const io::Conditions& conditions, int ranks, const Compute& compute);

}  // namespace fedreco
