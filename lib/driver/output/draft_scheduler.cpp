#include "driver/output/draft_scheduler.hpp"

#include <algorithm>

namespace fedreco {

DraftScheduler::DraftScheduler(const PartNames& names, std::uint64_t draft, const Schema& schema,
                               std::span<const InputRange> ranges, std::vector<StoredBlock> committed)
    : OutputScheduler(ranges), path_(names.draft(draft)), layout_(schema, order_.events(), draft) {
  for (StoredBlock& block : committed) order_.add({std::move(block), std::nullopt});
}

bool DraftScheduler::can_continue(std::uint64_t draft, const Schema& schema, std::span<const InputRange> ranges,
                                  std::span<const StoredBlock> committed) {
  EventQueue left(ranges);
  DraftLayout layout(schema, left.events(), draft);
  bool has_gap = false;
  for (const StoredBlock& block : committed) {
    const InputRange next = left.events() == 0 ? InputRange{} : left.take(block.events.count);
    // The blocks that will fill a gap may be cut otherwise than before, which changes the order of the chunks.
    has_gap = has_gap || StoredBlock::Key(next.input, next.events.first) != block.key();
    const Placement placement = has_gap ? Placement{} : layout.place(block);
    if (block.placement.draft == draft && block.placement != placement) return false;
  }
  return true;
}

void DraftScheduler::take(int rank, WorkReply& reply, WorkRequests& requests) {
  for (StoredBlock& block : reply.blocks) order_.add({std::move(block), rank});
  unwritten_ -= reply.blocks_written;
  // This rank has just written to those chunks, so it has their pages.
  for (const Seal& seal : layout_.add(reply.shares)) requests[rank].seals.push_back(seal);
}

void DraftScheduler::direct(WorkRequests& requests) {
  while (std::optional<BlockOrder::Item> item = order_.next()) {
    ++unwritten_;
    Placement placement = layout_.place(item->block);
    if (item->rank) {
      requests[*item->rank].block_places.push_back({item->block.input, item->block.events.first, std::move(placement)});
    } else {
      copies_.push_back({std::move(item->block), std::move(placement)});
    }
  }
  if (!order_.has_ended() || unwritten_ > 0 || std::exchange(is_sealed_, true)) return;
  std::ranges::copy(layout_.last_seals(), std::back_inserter(requests[0].seals));
}

void DraftScheduler::add_work(Assignment& assignment) {
  if (assignment.block) return;
  constexpr std::size_t usual_bytes = std::size_t{64} << 20U;
  constexpr std::size_t most_blocks = 64;
  for (std::size_t bytes = 0; bytes < usual_bytes && assignment.copies.size() < most_blocks && !copies_.empty();) {
    bytes += assignment.copies.emplace_back(std::move(copies_.front())).block.bytes;
    copies_.pop_front();
  }
}

}  // namespace fedreco
