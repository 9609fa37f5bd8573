#pragma once

#include "driver/output/chunk_writer.hpp"

namespace fedreco {

/// The threads of one rank during one attempt at one output. Each stream has a thread that only computes. A pool reads
/// one launch ahead of each stream, and writes. The rank's main thread, which is the only one that calls MPI, submits
/// the requests and takes the replies.
class Worker {
 public:
  Worker(WriterSettings settings, std::vector<InputRecord> inputs, std::span<Stream> streams, std::size_t file_threads);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void submit(WorkRequest request);
  /// Starts a commit if one is due. Returns nothing if there is nothing new to report.
  std::optional<WorkReply> take_reply();
  /// Returns early when a reply is ready.
  void sleep(std::chrono::microseconds time) { outbox_.sleep(time); }
  /// Stops the streams after their current launch, and waits until the blocks that have a place are written.
  void stop();

  // Call these only after `stop`.
  [[nodiscard]] const Outbox& outbox() const { return outbox_; }
  void commit_the_rest() { blocks_.commit_the_rest(); }
  void flush() const { file_.flush(); }
  [[nodiscard]] double commit_seconds() const { return blocks_.commit_seconds(); }

 private:
  /// An assignment's slot is reported as free when the last piece of its work lets go of this.
  using Slot = std::shared_ptr<void>;

  /// Events of an assignment that are not yet computed.
  struct Work {
    InputRange range;
    Slot slot;
  };
  struct Launch {
    Work work;
    LaunchInput input;
    std::exception_ptr error;  ///< Why it could not be read.
  };
  /// What is on its way to one stream.
  struct Feed {
    Stream& stream;
    std::optional<Launch> ready{};
    bool is_reading = false;
    bool is_computing = false;
    bool is_paused = false;
    std::size_t launches = 0;
  };
  using Lock = std::unique_lock<std::mutex>;

  // These need the lock.
  void enqueue(Work work, std::size_t without_first = 0);
  void start_reading();

  void read(Feed& feed, Work work);
  void compute_all(Feed& feed);
  void compute(Feed& feed, const Launch& launch, std::span<Arena> buffers);
  void make_room(Feed& feed, const Work& failed, const OutOfMemory& error);

  WriterSettings settings_;
  std::vector<InputRecord> inputs_;
  io::PlainFile file_;
  Outbox outbox_;
  ThreadPool pool_;
  BlockWriter blocks_{settings_, file_, pool_, outbox_};
  ChunkWriter chunks_{settings_, file_, outbox_};

  std::mutex mutex_;
  std::condition_variable has_read_;
  std::map<StoredBlock::Key, Work> unread_;
  std::vector<Feed> feeds_;
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::future<void>> threads_;
};

}  // namespace fedreco
