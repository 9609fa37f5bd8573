#pragma once

// The messages between the scheduler on the root rank and the workers, while they make one output.

#include "checkpoint/assembly.hpp"

namespace fedreco {

/// Work for one stream. A worker has one slot for each assignment that it may hold.
struct Assignment {
  std::optional<InputRange> block;
  std::vector<Chunk> chunks;

  static auto fields(auto& self) { return std::tie(self.block, self.chunks); }
};

struct WorkRequest {
  std::vector<Assignment> assignments;
  /// The chunks that this worker has compressed, with their file addresses filled in.
  std::vector<Chunk::Place> placed;
  bool is_last = false;

  static auto fields(auto& self) { return std::tie(self.assignments, self.placed, self.is_last); }
};

/// What a worker has done since its last reply.
struct WorkReply {
  std::size_t free_slots = 0;
  std::size_t events = 0;
  std::size_t events_with_errors = 0;
  std::size_t chunks_written = 0;
  std::vector<StoredBlock> blocks;  ///< The blocks that every rank can read from now on.
  std::vector<Chunk::Place> compressed;
  bool has_failure = false;
  bool has_signal = false;
  bool is_last = false;

  static auto fields(auto& self) {
    return std::tie(self.free_slots, self.events, self.events_with_errors, self.chunks_written, self.blocks,
                    self.compressed, self.has_failure, self.has_signal, self.is_last);
  }
};

}  // namespace fedreco
