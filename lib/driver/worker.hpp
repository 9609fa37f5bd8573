#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "driver/messages.hpp"
#include "driver/stream.hpp"

namespace fedreco {

/// The error that ended a worker's attempt early.
struct WorkerFailure {
  enum class Kind : std::uint8_t { none, bad_input, damaged_part, other };
  Kind kind = Kind::none;
  std::size_t input = 0;
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.input, self.message); }
};

/// The threads of one rank during one attempt at one output: one thread per stream, and one more during a commit. The
/// rank's main thread, which is the only one that calls MPI, submits the requests and takes the replies.
class Worker {
 public:
  struct Settings {
    PartNames names;
    std::uint64_t attempt;
    std::uint64_t part;
    PartKeys keys;
    std::vector<InputRecord> inputs;
    int deflate_level;
    double checkpoint_seconds;
    /// Share a block only once it is committed, because another node may not see data that are not flushed.
    bool shares_only_commits;
  };

  Worker(Settings settings, std::span<Stream> streams);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void submit(WorkRequest request);
  /// Starts a commit if one is due. Returns nothing if there is nothing new to report.
  std::optional<WorkReply> take_reply();
  /// Returns early when a reply is ready.
  void sleep(std::chrono::microseconds time);
  /// Stops the threads after their current launch, and waits for them.
  void stop();

  // Call these only after `stop`.
  [[nodiscard]] const WorkerFailure& failure() const { return failure_; }
  void rethrow_failure() const;
  void commit_the_rest();
  void flush_chunks() const { assembled_.flush(); }
  [[nodiscard]] double commit_seconds() const { return commit_seconds_; }

 private:
  using ChunkKey = std::pair<std::size_t, std::size_t>;

  void work(Stream& stream);
  void compute(Stream& stream, InputRange block);
  void fill(const std::vector<Chunk>& chunks);
  void write_compressed(const std::vector<Chunk::Place>& places);
  void commit(const std::vector<StoredBlock>& blocks);
  /// Changes the pending reply under the lock, and wakes the main thread.
  void update_reply(const std::function<void(WorkReply&)>& change);
  void catching_failure(std::size_t input, const std::function<void()>& action);

  Settings settings_;
  PartWriter part_;
  io::PlainFile assembled_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_reply_;
  std::deque<Assignment> assignments_;
  std::vector<Chunk::Place> placed_;
  std::map<ChunkKey, std::vector<std::byte>> compressed_;
  std::vector<StoredBlock> uncommitted_;
  std::optional<WorkReply> reply_;
  WorkerFailure failure_;
  std::exception_ptr error_;
  std::size_t unfinished_blocks_ = 0;
  bool is_committing_ = false;
  std::atomic<bool> is_stopping_ = false;

  Stopwatch since_commit_;
  double commit_seconds_ = 0;
  std::future<void> commit_;
  std::vector<std::future<void>> threads_;
};

}  // namespace fedreco
