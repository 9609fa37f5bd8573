#pragma once

#include "driver/messages.hpp"
#include "plan/event_queue.hpp"

namespace fedreco {

/// Takes blocks in any order, and gives them back in the order of the output.
class BlockOrder {
 public:
  struct Item {
    StoredBlock block;
    std::optional<int> rank;  ///< The rank that computed it, unless an earlier attempt did.
  };

  explicit BlockOrder(std::span<const InputRange> ranges) : left_(ranges), events_(left_.events()) {}

  void add(Item item);
  /// Returns nothing if the next block has not been added, or if there is none.
  std::optional<Item> next();

  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] bool has_ended() const { return left_.events() == 0; }
  /// Fills in each input's checksum and number of events given up. Call it once the order has ended.
  void add_totals_to(std::span<InputRecord> inputs) const;

 private:
  struct InputTotals {
    std::uint64_t checksum = 0;
    std::size_t events_given_up = 0;
  };

  EventQueue left_;
  std::size_t events_;
  std::map<StoredBlock::Key, Item> waiting_;
  std::map<std::size_t, InputTotals> totals_;
};

/// The root rank's side of getting blocks into the output file. It directs the workers, and touches no data.
class OutputScheduler {
 public:
  explicit OutputScheduler(std::span<const InputRange> ranges) : order_(ranges) {}
  virtual ~OutputScheduler() = default;
  OutputScheduler(const OutputScheduler&) = delete;
  OutputScheduler& operator=(const OutputScheduler&) = delete;

  virtual void take(int rank, WorkReply& reply, WorkRequests& requests) = 0;
  /// Adds the requests that need no free slot.
  virtual void direct(WorkRequests& /*requests*/) {}
  /// Adds work to the assignment for a free slot. It has no block if none is left to compute.
  virtual void add_work(Assignment& assignment) = 0;
  /// Whether nothing is left to ask of the workers.
  [[nodiscard]] virtual bool is_finished() const = 0;
  /// Completes the file. Call it when the workers have stopped.
  virtual void close(const io::h5::Attributes& root) = 0;

  [[nodiscard]] const BlockOrder& order() const { return order_; }

 protected:
  BlockOrder order_;
};

}  // namespace fedreco
