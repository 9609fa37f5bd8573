#pragma once

// What the first rank and the others tell each other while they work on one output.

#include "checkpoint/assembly.hpp"

namespace fedreco {

/// Work for one stream. A rank has a slot for each assignment that it may hold.
struct Assignment {
  std::optional<InputRange> block;
  std::vector<Chunk> chunks;

  static auto fields(auto& self) { return std::tie(self.block, self.chunks); }
};

struct WorkRequest {
  std::vector<Assignment> assignments;
  std::vector<Chunk::Place> placed;  ///< The chunks that this rank has compressed, now with their addresses.
  bool is_last = false;

  static auto fields(auto& self) { return std::tie(self.assignments, self.placed, self.is_last); }
};

/// What has happened on a rank since its last report.
struct WorkReply {
  std::size_t free_slots = 0;
  std::size_t events = 0;
  std::size_t events_with_errors = 0;
  std::size_t chunks_written = 0;
  std::vector<StoredBlock> blocks;  ///< Those that any rank can read from now on.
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
