#include "driver/message_loop.hpp"

#include "driver/progress.hpp"
#include "driver/stop_signal.hpp"
#include "mpi/message_queue.hpp"

namespace fedreco {
namespace {

/// Connects the scheduler to the message queues, on the root rank.
class SchedulerEndpoint {
 public:
  SchedulerEndpoint(const World& world, const SchedulerRole& role, MessageQueue& requests, MessageQueue& replies)
      : role_(role), requests_(requests), replies_(replies), ranks_(world.size()), ranks_at_work_(world.size()) {
    if (role.shows_progress) progress_.emplace(role.scheduler.events(), role.scheduler.events_done());
  }

  /// Takes in the replies and sends new requests. Returns whether any reply arrived.
  bool serve() {
    bool has_message = false;
    while (const auto message = replies_.receive()) {
      has_message = true;
      auto reply = unpacked<WorkReply>(message->packet);
      if (reply.is_last) --ranks_at_work_;
      has_signal_ = has_signal_ || reply.has_signal;
      if (reply.has_failure) end();
      unless_ended([&] { role_.scheduler.take(message->rank, std::move(reply)); });
    }
    const Interruption interruption = role_.interruption();
    unless_ended([&] {
      if (progress_) progress_->update(role_.scheduler.events_done());
      BlockScheduler& scheduler = role_.scheduler;
      const bool stops = scheduler.should_stop_for(has_signal_ ? Interruption::signal : interruption);
      for (const auto& [rank, request] : stops ? scheduler.closing_requests() : scheduler.requests())
        requests_.send(rank, packed(request));
      if (stops || scheduler.is_finished()) end();
    });
    return has_message;
  }

  [[nodiscard]] bool all_have_stopped() const { return ranks_at_work_ == 0; }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void unless_ended(const std::function<void()>& action) {
    try {
      if (!has_ended_) action();
    } catch (const std::exception&) {
      error_ = std::current_exception();
      end();
    }
  }

  void end() {
    if (std::exchange(has_ended_, true)) return;
    for (int rank = 0; rank < ranks_; ++rank) requests_.send(rank, packed(WorkRequest::last()));
  }

  const SchedulerRole& role_;
  MessageQueue& requests_;
  MessageQueue& replies_;
  std::optional<Progress> progress_;
  int ranks_;
  int ranks_at_work_;
  bool has_signal_ = false;
  bool has_ended_ = false;
  std::exception_ptr error_;
};

}  // namespace

void run_message_loop(const World& world, Worker& worker, const SchedulerRole* role) {
  MessageQueue requests(world, MessageQueue::Tag::requests);
  MessageQueue replies(world, MessageQueue::Tag::replies);
  std::optional<SchedulerEndpoint> endpoint;
  if (role != nullptr) endpoint.emplace(world, *role, requests, replies);

  bool is_at_work = true;
  bool told_of_signal = false;
  for (Backoff backoff; is_at_work || (endpoint && !endpoint->all_have_stopped());) {
    std::optional<WorkReply> reply = worker.take_reply();
    if (has_stop_signal && !std::exchange(told_of_signal, true)) (reply ? *reply : reply.emplace()).has_signal = true;
    if (reply && is_at_work) replies.send(0, packed(*reply));
    bool is_busy = (endpoint && endpoint->serve()) || reply;
    while (const auto message = requests.receive()) {
      is_busy = true;
      auto request = unpacked<WorkRequest>(message->packet);
      if (request.is_last) {
        is_at_work = false;
        WorkReply last;
        last.is_last = true;
        replies.send(0, packed(last));
      }
      worker.submit(std::move(request));
    }
    if (is_busy) backoff = {};
    if (!is_at_work && world.size() == 1) continue;
    worker.sleep(world.size() == 1 ? role->longest_sleep : backoff.next());
  }
  worker.stop();
  if (endpoint) endpoint->rethrow();
}

}  // namespace fedreco
