#include "driver/file_scheduler.hpp"

#include <thread>

namespace fedreco {

FileScheduler::FileScheduler(const World& world, int teams, std::size_t files)
    : requests_(world, MessageQueue::Tag::file_requests),
      replies_(world, MessageQueue::Tag::file_replies),
      files_(files),
      next_file_(teams) {
  const auto first = static_cast<std::size_t>(world.team_of(world.rank(), teams));
  if (first < files) reply_ = {Message::Kind::file, first};
  for (int rank = 0; world.is_root() && rank < world.size(); ++rank) {
    if (rank == 0 || world.team_of(rank, teams) != world.team_of(rank - 1, teams)) busy_ranks_.insert(rank);
  }
}

std::optional<std::size_t> FileScheduler::next() {
  if (!reply_) requests_.send(0, packed(Message{}));
  // The root rank keeps answering until the last team has ended.
  const auto has_reply = [&] { return reply_ || (has_no_more_ && busy_ranks_.empty()); };
  poll();
  for (Backoff backoff; !has_reply(); poll()) std::this_thread::sleep_for(backoff.next());
  const std::optional<Message> reply = std::exchange(reply_, std::nullopt);
  return reply ? std::optional(reply->file) : std::nullopt;
}

void FileScheduler::halt() {
  if (!std::exchange(is_halted_, true)) requests_.send(0, packed(Message{Message::Kind::halt}));
}

void FileScheduler::poll() {
  if (!busy_ranks_.empty()) serve();
  while (const auto received = replies_.receive()) {
    const auto message = unpacked<Message>(received->packet);
    if (message.kind == Message::Kind::halt) is_halted_ = true;
    if (message.kind == Message::Kind::others_are_idle) others_are_idle_ = true;
    if (message.kind == Message::Kind::no_file) has_no_more_ = true;
    if (message.kind == Message::Kind::file) reply_ = message;
  }
}

void FileScheduler::serve() {
  while (const auto received = requests_.receive()) {
    if (unpacked<Message>(received->packet).kind == Message::Kind::halt) {
      next_file_ = files_;
      if (!std::exchange(told_of_halt_, true)) send_to_all(Message::Kind::halt);
    } else if (next_file_ < files_) {
      replies_.send(received->rank, packed(Message{Message::Kind::file, next_file_++}));
    } else {
      replies_.send(received->rank, packed(Message{Message::Kind::no_file}));
      busy_ranks_.erase(received->rank);
      if (!idle_since_) idle_since_ = since_start_.seconds();
    }
  }
  // Wait before forming new teams, because that costs a commit and repeats some of the assembly.
  const double patience = 0.5 + 0.03 * since_start_.seconds();
  if (idle_since_ && since_start_.seconds() > *idle_since_ + patience && !std::exchange(told_of_idle_teams_, true)) {
    send_to_all(Message::Kind::others_are_idle);
  }
}

void FileScheduler::send_to_all(Message::Kind kind) {
  for (const int rank : busy_ranks_) replies_.send(rank, packed(Message{kind}));
}

}  // namespace fedreco
