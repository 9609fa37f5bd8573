#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>

namespace fedreco {

/// An arena could not grow, because its budget or the machine's memory is used up. A smaller block may still fit.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The GPU itself has no memory left, even if the budget allows more.
class DeviceFull : public OutOfMemory {
 public:
  explicit DeviceFull(const std::string& wanted)
      : OutOfMemory("the GPU's memory is full, with no room for " + wanted +
                    ". Use fewer --streams or ranks on this GPU, and see that no other program fills it") {}
};

/// A limit on the memory that some arenas hold together. Memory counts against it until it is freed.
class MemoryBudget {
 public:
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
  struct Account;

  /// With `host`, a GPU's own memory does not count.
  enum class Counts : std::uint8_t { all, host };

  explicit MemoryBudget(std::size_t bytes = unlimited, Counts counts = Counts::all);

  /// While a Scope exists, the arenas that grow on its thread are counted against the budget.
  class Scope {
   public:
    explicit Scope(const MemoryBudget& budget);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::shared_ptr<Account> outer_;
  };

 private:
  std::shared_ptr<Account> account_;
};

}  // namespace fedreco
