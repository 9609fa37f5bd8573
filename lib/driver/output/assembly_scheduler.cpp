#include "driver/output/assembly_scheduler.hpp"

#include <algorithm>

namespace fedreco {

AssemblyScheduler::AssemblyScheduler(Assembly assembly, std::span<const InputRange> ranges,
                                     std::vector<StoredBlock> committed)
    : OutputScheduler(ranges), assembly_(std::move(assembly)) {
  for (StoredBlock& block : committed) {
    if (block.placement.empty()) {
      order_.add({std::move(block), std::nullopt});
    } else {
      in_drafts_.push_back(std::move(block));
    }
  }
}

void AssemblyScheduler::take(int rank, WorkReply& reply, WorkRequests& requests) {
  chunks_out_ -= reply.chunks_written;
  for (StoredBlock& block : reply.blocks) {
    // A resumed job starts its assembly again. So that it still computes while it catches up, it may copy only two
    // bytes into the output for each new byte that it computes.
    copy_allowance_ += 2 * static_cast<std::int64_t>(block.bytes);
    largest_block_bytes_ = std::max<std::size_t>(largest_block_bytes_, block.bytes);
    order_.add({std::move(block), rank});
  }
  for (Chunk::Place& place : reply.compressed) {
    assembly_.give_address(place);
    requests[rank].chunk_places.push_back(place);
  }
}

void AssemblyScheduler::add_work(Assignment& assignment) {
  if (!in_drafts_.empty()) {
    assignment.copies.push_back({std::move(in_drafts_.front()), {}});
    in_drafts_.pop_front();
  }
  constexpr std::size_t usual_bytes = std::size_t{8} << 20U;
  constexpr std::size_t bytes_like_a_read = 4096;
  const bool is_beside_block = assignment.block.has_value();
  const std::size_t most_bytes = std::max(usual_bytes, is_beside_block ? 2 * largest_block_bytes_ : 0);
  for (std::size_t bytes = 0; bytes < most_bytes && (!is_beside_block || copy_allowance_ > 0);) {
    if (assembly_.has_ready_chunk()) {
      const Chunk& chunk = assignment.chunks.emplace_back(assembly_.take_chunk());
      bytes += chunk.place.plain_bytes + chunk.pieces.size() * bytes_like_a_read;
      copy_allowance_ -= static_cast<std::int64_t>(chunk.place.plain_bytes);
    } else if (!assemble_next_block()) {
      break;
    }
  }
  chunks_out_ += assignment.chunks.size();
}

bool AssemblyScheduler::assemble_next_block() {
  if (const std::optional<BlockOrder::Item> item = order_.next()) {
    assembly_.append(item->block);
    return true;
  }
  if (!order_.has_ended() || std::exchange(columns_ended_, true)) return false;
  assembly_.end_columns();
  return true;
}

}  // namespace fedreco
