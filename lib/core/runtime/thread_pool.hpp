#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fedreco {

/// Host threads that take tasks in the order of their arrival. They launch no kernels.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads);
  /// Finishes all tasks first.
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// The task must not throw.
  void submit(std::function<void()> task);
  /// Waits until no task is left, including those that the tasks submit.
  void wait();

  /// Calls `work(i)` for each i below `count`, and rethrows the error of the lowest i. If the caller is a task, the
  /// idle threads of its pool take part.
  static void share(std::size_t count, const std::function<void(std::size_t)>& work);
  /// The same for `work(first, end)` over `grain` indices at a time, where one index is not worth waking a thread.
  static void share(std::size_t count, std::size_t grain, const std::function<void(std::size_t, std::size_t)>& work) {
    share((count + grain - 1) / grain, [&](std::size_t i) { work(i * grain, std::min(count, (i + 1) * grain)); });
  }

 private:
  void serve();
  void end();

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable is_idle_;
  std::deque<std::function<void()>> tasks_;
  std::size_t running_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

/// Passes tasks to a pool so that they run one after another, and so leave its other threads free.
class TaskLine {
 public:
  explicit TaskLine(ThreadPool& pool) : pool_(pool) {}

  /// The task must not throw.
  void submit(std::function<void()> task);

 private:
  void start_first();

  ThreadPool& pool_;
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;  ///< The first one is with the pool.
};

}  // namespace fedreco
