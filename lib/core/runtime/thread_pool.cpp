#include "core/runtime/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <memory>

#include "core/runtime/placement.hpp"

namespace fedreco {
namespace {

thread_local ThreadPool* own_pool = nullptr;

/// A loop that several threads work on. A thread that comes late finds no index left, and does not touch `work`.
struct SharedLoop {
  SharedLoop(std::size_t indices, const std::function<void(std::size_t)>& body) : count(indices), work(body) {}

  void take_part() {
    std::unique_lock lock(mutex);
    while (next < count) {
      const std::size_t index = next++;
      lock.unlock();
      std::exception_ptr thrown;
      try {
        work(index);
      } catch (const std::exception&) {
        thrown = std::current_exception();
      }
      lock.lock();
      if (thrown && (!error || index < index_of_error)) {
        error = thrown;
        index_of_error = index;
      }
      if (++done == count) has_ended.notify_one();
    }
  }

  std::size_t count;
  const std::function<void(std::size_t)>& work;
  std::mutex mutex;
  std::condition_variable has_ended;
  std::size_t next = 0;
  std::size_t done = 0;
  std::exception_ptr error;
  std::size_t index_of_error = 0;
};

}  // namespace

ThreadPool::ThreadPool(std::size_t threads) {
  try {
    while (threads_.size() < threads) threads_.emplace_back([this] { serve(); });
  } catch (const std::exception&) {
    end();
    throw;
  }
}

ThreadPool::~ThreadPool() {
  wait();
  end();
}

void ThreadPool::end() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  has_task_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::submit(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  has_task_.notify_one();
}

void ThreadPool::wait() {
  std::unique_lock lock(mutex_);
  is_idle_.wait(lock, [&] { return tasks_.empty() && running_ == 0; });
}

void ThreadPool::serve() {
  free_thread_from_first_core();
  pthread_setname_np(pthread_self(), "fedreco-pool");  // For top and for profilers.
  own_pool = this;
  std::unique_lock lock(mutex_);
  while (true) {
    has_task_.wait(lock, [&] { return is_ending_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    ++running_;
    lock.unlock();
    task();
    task = nullptr;  // What it captured may take other locks as it is destroyed.
    lock.lock();
    if (--running_ == 0 && tasks_.empty()) is_idle_.notify_all();
  }
}

void ThreadPool::share(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (own_pool == nullptr || count < 2) {
    for (std::size_t i = 0; i < count; ++i) work(i);
    return;
  }
  const auto loop = std::make_shared<SharedLoop>(count, work);
  for (std::size_t helper = 1; helper < std::min(count, own_pool->threads_.size()); ++helper)
    own_pool->submit([loop] { loop->take_part(); });
  loop->take_part();
  std::unique_lock lock(loop->mutex);
  loop->has_ended.wait(lock, [&] { return loop->done == count; });
  if (loop->error) std::rethrow_exception(loop->error);
}

void TaskLine::submit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() == 1) start_first();
}

void TaskLine::start_first() {
  pool_.submit([this, task = std::move(tasks_.front())] {
    task();
    const std::scoped_lock lock(mutex_);
    tasks_.pop_front();
    if (!tasks_.empty()) start_first();
  });
}

}  // namespace fedreco
