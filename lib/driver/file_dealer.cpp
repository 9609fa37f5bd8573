#include "driver/file_dealer.hpp"

#include <thread>

namespace fedreco {

FileDealer::FileDealer(const World& world, int teams, std::size_t files)
    : requests_(world, Mailbox::Kind::file_requests),
      answers_(world, Mailbox::Kind::file_answers),
      files_(files),
      undealt_(teams) {
  const auto first = static_cast<std::size_t>(world.team_of(world.rank(), teams));
  if (first < files) answer_ = {Message::Kind::file, first};
  for (int rank = 0; world.is_first() && rank < world.size(); ++rank) {
    if (rank == 0 || world.team_of(rank, teams) != world.team_of(rank - 1, teams)) at_work_.insert(rank);
  }
}

std::optional<std::size_t> FileDealer::next() {
  if (!answer_) requests_.send(0, packed(Message{}));
  // The first rank answers until the last team has ended.
  const auto has_answer = [&] { return answer_ || (has_no_more_ && at_work_.empty()); };
  poll();
  for (Backoff backoff; !has_answer(); poll()) std::this_thread::sleep_for(backoff.next());
  const std::optional<Message> answer = std::exchange(answer_, std::nullopt);
  return answer ? std::optional(answer->file) : std::nullopt;
}

void FileDealer::halt() {
  if (!std::exchange(is_halted_, true)) requests_.send(0, packed(Message{Message::Kind::halt}));
}

void FileDealer::poll() {
  if (!at_work_.empty()) serve();
  while (const auto letter = answers_.receive()) {
    const auto message = unpacked<Message>(letter->packet);
    if (message.kind == Message::Kind::halt) is_halted_ = true;
    if (message.kind == Message::Kind::others_are_idle) others_are_idle_ = true;
    if (message.kind == Message::Kind::no_file) has_no_more_ = true;
    if (message.kind == Message::Kind::file) answer_ = message;
  }
}

void FileDealer::serve() {
  while (const auto letter = requests_.receive()) {
    if (unpacked<Message>(letter->packet).kind == Message::Kind::halt) {
      undealt_ = files_;
      if (!std::exchange(told_of_halt_, true)) tell_all(Message::Kind::halt);
    } else if (undealt_ < files_) {
      answers_.send(letter->rank, packed(Message{Message::Kind::file, undealt_++}));
    } else {
      answers_.send(letter->rank, packed(Message{Message::Kind::no_file}));
      at_work_.erase(letter->rank);
      if (!idle_since_) idle_since_ = since_start_.seconds();
    }
  }
  // Regrouping costs a commit and some of the assembly.
  const double patience = 0.5 + 0.03 * since_start_.seconds();
  if (idle_since_ && since_start_.seconds() > *idle_since_ + patience && !std::exchange(told_of_idlers_, true)) {
    tell_all(Message::Kind::others_are_idle);
  }
}

void FileDealer::tell_all(Message::Kind kind) {
  for (const int rank : at_work_) answers_.send(rank, packed(Message{kind}));
}

}  // namespace fedreco
