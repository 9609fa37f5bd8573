#include "driver/outbox.hpp"

namespace fedreco {

void Outbox::post(const std::function<void(WorkReply&)>& change) {
  {
    const std::scoped_lock lock(mutex_);
    change(reply_ ? *reply_ : reply_.emplace());
  }
  has_reply_.notify_one();
}

void Outbox::count(const char* timer, double seconds, std::uint64_t bytes_written) {
  const std::scoped_lock lock(mutex_);
  counters_.timers.add(timer, seconds);
  counters_.bytes_written += bytes_written;
}

void Outbox::catching_failure(const std::function<void()>& action, std::size_t input) {
  try {
    action();
  } catch (const std::exception& error) {
    using Kind = WorkerFailure::Kind;
    const Kind kind = dynamic_cast<const BadInput*>(&error) != nullptr       ? Kind::bad_input
                      : dynamic_cast<const DamagedBlock*>(&error) != nullptr ? Kind::damaged_block
                                                                             : Kind::other;
    post([&](WorkReply& reply) {
      reply.has_failure = true;
      if (kind <= failure_.kind) return;
      failure_ = {kind, input, error.what()};
      error_ = std::current_exception();
    });
  }
}

std::optional<WorkReply> Outbox::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(reply_, std::nullopt);
}

void Outbox::sleep(std::chrono::microseconds time) {
  std::unique_lock lock(mutex_);
  has_reply_.wait_for(lock, time, [&] { return reply_.has_value(); });
}

bool Outbox::has_failed() {
  const std::scoped_lock lock(mutex_);
  return error_ != nullptr;
}

void Outbox::rethrow_failure() const {
  if (error_) std::rethrow_exception(error_);
}

}  // namespace fedreco
