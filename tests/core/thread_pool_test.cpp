#include "core/runtime/thread_pool.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

namespace fedreco {
namespace {

TEST(ThreadPool, AllItsThreadsTakePartInASharedLoop) {
  constexpr int threads = 3;
  ThreadPool pool(threads);
  std::latch together(threads);
  std::atomic<std::size_t> sum = 0;
  pool.submit([&] {
    ThreadPool::share(10 * threads - 1, 10, [&](std::size_t first, std::size_t end) {
      together.arrive_and_wait();
      for (std::size_t i = first; i < end; ++i) sum += i;
    });
  });
  pool.wait();
  EXPECT_EQ(sum, 28 * 29 / 2);
}

TEST(ThreadPool, ASharedLoopThrowsTheErrorOfItsLowestIndex) {
  ThreadPool pool(3);
  std::string message;
  pool.submit([&] {
    try {
      ThreadPool::share(100, [](std::size_t i) {
        if (i % 7 == 3) throw std::runtime_error(std::to_string(i));
      });
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
  });
  pool.wait();
  EXPECT_EQ(message, "3");
}

TEST(TaskLine, RunsItsTasksOneAtATimeInTheirOrder) {
  ThreadPool pool(3);
  TaskLine line(pool);
  std::vector<int> order;
  std::vector<int> expected;
  for (int i = 0; i < 1000; ++i) line.submit([&order, number = expected.emplace_back(i)] { order.push_back(number); });
  pool.wait();
  EXPECT_EQ(order, expected);
}

}  // namespace
}  // namespace fedreco
