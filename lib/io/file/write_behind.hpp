#pragma once

#include <deque>
#include <mutex>

#include "io/file/plain_file.hpp"

namespace fedreco::io {

/// Sends the finished ranges of a file to the disk at once, and drops them from the page cache a little later. The last
/// flush then has little to wait for, and the next writes get pages that were just freed, which takes half the time.
class WriteBehind {
 public:
  explicit WriteBehind(const PlainFile& file) : file_(file) {}

  /// Any thread may call it.
  void finish(std::uint64_t offset, std::uint64_t count) {
    constexpr std::uint64_t least_request = std::uint64_t{128} << 10U;
    constexpr std::uint64_t on_their_way = std::uint64_t{32} << 20U;
    if (count < least_request) return;
    file_.start_flush(offset, count);
    std::unique_lock lock(mutex_);
    ranges_.emplace_back(offset, count);
    bytes_ += count;
    while (bytes_ > on_their_way) {
      const auto [start, bytes] = ranges_.front();
      ranges_.pop_front();
      bytes_ -= bytes;
      lock.unlock();
      file_.uncache(start, bytes);
      lock.lock();
    }
  }

 private:
  const PlainFile& file_;
  std::mutex mutex_;
  std::deque<std::pair<std::uint64_t, std::uint64_t>> ranges_;
  std::uint64_t bytes_ = 0;
};

}  // namespace fedreco::io
