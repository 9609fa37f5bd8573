#pragma once

// The messages between the scheduler on the root rank and the workers, while they make one output. None holds results.

#include "checkpoint/assembly.hpp"
#include "checkpoint/draft_layout.hpp"

namespace fedreco {

/// A block of an earlier attempt that is to be checked or copied. Without a placement, it goes to the worker's part.
struct Copy {
  StoredBlock block;
  Placement placement;

  static auto fields(auto& self) { return std::tie(self.block, self.placement); }
};

/// Work that any rank can do. A worker has one slot for each assignment that it may hold.
struct Assignment {
  std::optional<InputRange> block;
  std::vector<Chunk> chunks;
  std::vector<Copy> copies;

  [[nodiscard]] bool empty() const { return !block && chunks.empty() && copies.empty(); }
  static auto fields(auto& self) { return std::tie(self.block, self.chunks, self.copies); }
};

/// Where a block goes that the worker has computed.
struct BlockPlace {
  std::size_t input = 0;
  std::size_t first_event = 0;
  Placement placement;

  static auto fields(auto& self) { return std::tie(self.input, self.first_event, self.placement); }
};

struct WorkRequest {
  std::vector<Assignment> assignments;
  std::vector<BlockPlace> block_places;
  std::vector<Seal> seals;
  /// The chunks that this worker has compressed, with their file addresses filled in.
  std::vector<Chunk::Place> chunk_places;
  bool is_last = false;

  static WorkRequest last() { return {{}, {}, {}, {}, true}; }
  static auto fields(auto& self) {
    return std::tie(self.assignments, self.block_places, self.seals, self.chunk_places, self.is_last);
  }
};

/// By rank.
using WorkRequests = std::map<int, WorkRequest>;

/// What a worker has done since its last reply.
struct WorkReply {
  std::size_t free_slots = 0;
  std::size_t events = 0;
  std::size_t events_with_errors = 0;
  /// For a draft, the blocks that wait for their places. For an assembly, those that every rank can now read.
  std::vector<StoredBlock> blocks;
  std::size_t blocks_written = 0;
  std::vector<ChunkShare> shares;  ///< Those of the blocks that were written.
  std::size_t chunks_written = 0;
  std::vector<Chunk::Place> compressed;
  bool has_failure = false;
  bool has_signal = false;
  bool is_last = false;

  static auto fields(auto& self) {
    return std::tie(self.free_slots, self.events, self.events_with_errors, self.blocks, self.blocks_written,
                    self.shares, self.chunks_written, self.compressed, self.has_failure, self.has_signal, self.is_last);
  }
};

}  // namespace fedreco
