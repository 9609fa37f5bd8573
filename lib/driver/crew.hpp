#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "driver/orders.hpp"
#include "driver/stream.hpp"

namespace fedreco {

/// What ended a rank's work early.
struct Trouble {
  enum class Kind : std::uint8_t { none, bad_input, damaged_part, failure };
  Kind kind = Kind::none;
  std::size_t input = 0;
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.input, self.message); }
};

/// One rank's threads in one attempt at one output: one for each stream, and one while a commit lasts. The rank's main
/// thread, which alone calls MPI, gives them their orders and collects their reports.
class Crew {
 public:
  struct Settings {
    PartNames names;
    std::uint64_t attempt;
    std::uint64_t part;
    PartKeys keys;
    std::vector<InputRecord> inputs;
    int deflate_level;
    double checkpoint_seconds;
    bool shares_only_commits;  ///< Another node need not see what this one has not flushed.
  };

  Crew(Settings settings, std::span<Stream> streams);
  ~Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  void give(Order order);
  /// Starts a commit if one is due. Nothing if there is no news.
  std::optional<Report> collect();
  /// Returns early if there is news.
  void sleep(std::chrono::microseconds time);
  /// Waits for the threads, which end after their current launch.
  void dismiss();

  // After dismiss:
  [[nodiscard]] const Trouble& trouble() const { return trouble_; }
  void rethrow_trouble() const;
  void commit_the_rest();
  void flush_chunks() const { assembled_.flush(); }
  [[nodiscard]] double commit_seconds() const { return commit_seconds_; }

 private:
  using ChunkKey = std::pair<std::size_t, std::size_t>;

  void work(Stream& stream);
  void compute(Stream& stream, Stretch block);
  void fill(const std::vector<Chunk>& chunks);
  void write_compressed(const std::vector<Chunk::Place>& places);
  void commit(const std::vector<StoredBlock>& blocks);
  /// Changes the report under the lock, and wakes the main thread.
  void note(const std::function<void(Report&)>& change);
  void guarded(std::size_t input, const std::function<void()>& action);

  Settings settings_;
  PartWriter part_;
  io::PlainFile assembled_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_news_;
  std::deque<Assignment> assignments_;
  std::vector<Chunk::Place> placed_;
  std::map<ChunkKey, std::vector<std::byte>> compressed_;
  std::vector<StoredBlock> uncommitted_;
  std::optional<Report> report_;
  Trouble trouble_;
  std::exception_ptr error_;
  std::size_t unfinished_blocks_ = 0;
  bool is_committing_ = false;
  std::atomic<bool> is_dismissed_ = false;

  Stopwatch since_commit_;
  double commit_seconds_ = 0;
  std::future<void> commit_;
  std::vector<std::future<void>> threads_;
};

}  // namespace fedreco
