#pragma once

#include "driver/output/output_scheduler.hpp"

namespace fedreco {

/// For an output whose chunks one rank must write whole. All blocks go to the parts first. With each new block, this
/// assigns the chunks that have become complete, so that their assembly overlaps with computing.
class AssemblyScheduler : public OutputScheduler {
 public:
  AssemblyScheduler(Assembly assembly, std::span<const InputRange> ranges, std::vector<StoredBlock> committed);

  void take(int rank, WorkReply& reply, WorkRequests& requests) override;
  void add_work(Assignment& assignment) override;
  [[nodiscard]] bool is_finished() const override {
    return columns_ended_ && !assembly_.has_ready_chunk() && chunks_out_ == 0;
  }
  void close(const io::h5::Attributes& root) override { assembly_.close(root); }

 private:
  bool assemble_next_block();

  Assembly assembly_;
  std::deque<StoredBlock> in_drafts_;  ///< Committed blocks that must be copied to a part.
  std::size_t chunks_out_ = 0;
  std::size_t largest_block_bytes_ = 0;
  std::int64_t copy_allowance_ = 0;
  bool columns_ended_ = false;
};

}  // namespace fedreco
