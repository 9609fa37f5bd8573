#pragma once

#include "driver/output/output_scheduler.hpp"

namespace fedreco {

/// Gives each block its place in a draft as soon as all earlier blocks have theirs. The rank that computed the block
/// writes it there. The blocks of earlier attempts are checked or copied last, so that an attempt that is stopped has
/// spent its time on new events.
class DraftScheduler : public OutputScheduler {
 public:
  DraftScheduler(const PartNames& names, std::uint64_t draft, const Schema& schema, std::span<const InputRange> ranges,
                 std::vector<StoredBlock> committed);

  /// Whether this job would give every committed block of that draft the place that it has.
  static bool can_continue(std::uint64_t draft, const Schema& schema, std::span<const InputRange> ranges,
                           std::span<const StoredBlock> committed);

  void take(int rank, WorkReply& reply, WorkRequests& requests) override;
  void direct(WorkRequests& requests) override;
  void add_work(Assignment& assignment) override;
  [[nodiscard]] bool is_finished() const override { return is_sealed_; }
  void close(const io::h5::Attributes& root) override { layout_.write_metadata(path_, root); }

 private:
  std::filesystem::path path_;
  DraftLayout layout_;
  std::deque<Copy> copies_;
  std::size_t unwritten_ = 0;
  bool is_sealed_ = false;
};

}  // namespace fedreco
