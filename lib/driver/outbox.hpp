#pragma once

#include <condition_variable>
#include <functional>

#include "driver/messages.hpp"
#include "driver/work_counters.hpp"

namespace fedreco {

/// The error that ended a worker's attempt early.
struct WorkerFailure {
  enum class Kind : std::uint8_t { none, bad_input, damaged_block, other };
  Kind kind = Kind::none;
  std::size_t input = 0;
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.input, self.message); }
};

/// Collects what the threads of a worker have to report, until the rank's main thread takes it. No other lock is taken
/// while its own is held.
class Outbox {
 public:
  /// Changes the pending reply, and wakes the main thread.
  void post(const std::function<void(WorkReply&)>& change);
  /// Counts work on files.
  void count(const char* timer, double seconds, std::uint64_t bytes_written = 0);
  /// Runs `action`, and reports its error, if any. `input` is the file that it reads.
  void catching_failure(const std::function<void()>& action, std::size_t input = 0);

  std::optional<WorkReply> take();
  /// Returns early when a reply is ready.
  void sleep(std::chrono::microseconds time);
  [[nodiscard]] bool has_failed();

  // Call these only when the threads have stopped.
  [[nodiscard]] const WorkCounters& counters() const { return counters_; }
  [[nodiscard]] const WorkerFailure& failure() const { return failure_; }
  void rethrow_failure() const;

 private:
  std::mutex mutex_;
  std::condition_variable has_reply_;
  std::optional<WorkReply> reply_;
  WorkCounters counters_;
  WorkerFailure failure_;
  std::exception_ptr error_;
};

}  // namespace fedreco
