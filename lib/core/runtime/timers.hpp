#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace fedreco {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Returns the seconds so far, and starts again from zero.
  double lap() {
    const Clock::time_point before = start_;
    start_ = Clock::now();
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The CPU time that the calling thread has used so far.
inline double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Sums by name, in the order in which the names first came.
template <class T>
struct Totals {
  std::vector<std::string> names;
  std::vector<T> values;

  void add(std::string_view name, T value) {
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) {
      names.emplace_back(name);
      values.emplace_back();
    }
    values[index] += value;
  }

  void add(const Totals& more) {
    for (std::size_t i = 0; i < more.names.size(); ++i) add(more.names[i], more.values[i]);
  }

  static auto fields(auto& self) { return std::tie(self.names, self.values); }
};

using Timers = Totals<double>;

}  // namespace fedreco
