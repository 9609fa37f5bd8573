#pragma once

#include <future>

#include "checkpoint/draft_file.hpp"
#include "core/runtime/thread_pool.hpp"
#include "driver/outbox.hpp"
#include "driver/stream.hpp"

namespace fedreco {

/// How one rank writes during one attempt at one output.
struct WriterSettings {
  PartNames names;
  std::filesystem::path file;  ///< The draft, or the file that is assembled.
  std::uint64_t part;
  PartKeys keys;
  OutputColumns columns;
  bool is_assembled;
  int deflate_level;
  double checkpoint_seconds;
  bool spans_nodes;
};

/// Takes a rank's blocks from memory to the disk, on the threads of a pool, and commits them. A block waits in memory
/// for its place in the draft. It overflows into the rank's part if that takes too long, or if the output is assembled.
/// Any thread may call any function.
class BlockWriter {
 public:
  BlockWriter(const WriterSettings& settings, const io::PlainFile& file, ThreadPool& pool, Outbox& outbox);

  void add(LaunchResults results);
  void place(BlockPlace place);
  void seal(std::vector<Seal> seals);
  /// It works on the calling thread. Throws DamagedBlock.
  void copy(const Copy& order);

  /// Waits until one of a stream's buffers holds no block, and returns it. It prefers them from `first` on.
  Arena& free_buffer(std::span<Arena> buffers, std::size_t first);
  /// Waits until none of them holds a block.
  void vacate(std::span<Arena> buffers);

  /// Starts a commit in the background if one is due. `is_idle` says that the rank has nothing to compute.
  void commit_if_due(bool is_idle);
  /// Ends all waiting, and the copying of blocks that are safe in the part.
  void stop();

  // Call these only when the pool is idle.
  void wait_for_commit();
  void commit_the_rest();
  [[nodiscard]] double commit_seconds() const { return commit_seconds_; }

 private:
  struct Held {
    LaunchResults results;
    Stopwatch age;
    bool is_waiting = true;  ///< No task has it yet.
    Placement placement{};
  };
  using Lock = std::unique_lock<std::mutex>;

  void submit(std::function<void()> task);
  // These need the lock.
  void start_writing(Held& held);
  void start_copying(StoredBlock block, Placement placement);
  [[nodiscard]] std::vector<Held*> held_in(std::span<Arena> buffers);

  void write(const LaunchResults& results, Placement placement);
  StoredBlock append_to_part(std::span<const Bytes> columns, StoredBlock block);
  void report(DraftWriter::Written written, const char* timer, double seconds);
  void commit(const std::vector<StoredBlock>& blocks);

  const WriterSettings& settings_;
  const io::PlainFile& file_;
  ThreadPool& pool_;
  TaskLine line_{pool_};
  bool has_one_writer_ = io::FileSystem::of(file_.path()).has_one_writer;
  Outbox& outbox_;
  PartWriter part_;
  DraftWriter draft_;

  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::map<StoredBlock::Key, Held> held_;
  std::map<StoredBlock::Key, StoredBlock> overflowed_;  ///< In the part, and still without a place.
  std::vector<StoredBlock> uncommitted_;
  bool is_overflowing_ = false;  ///< No block has got its place since the last one overflowed.
  std::atomic<bool> is_stopping_ = false;

  Stopwatch since_commit_;
  double commit_seconds_ = 0;
  std::future<void> commit_;
};

}  // namespace fedreco
