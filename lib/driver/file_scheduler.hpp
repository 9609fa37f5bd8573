#pragma once

#include <set>

#include "core/runtime/timers.hpp"
#include "mpi/message_queue.hpp"

namespace fedreco {

/// Assigns whole files to teams of ranks on demand. Team t starts with file t. The root rank of each team has a
/// FileScheduler, and calls `next` until it returns nothing. The root rank of the world also answers the other teams,
/// whenever it calls `poll` during its own work.
class FileScheduler {
 public:
  FileScheduler(const World& world, int teams, std::size_t files);

  std::optional<std::size_t> next();
  void poll();
  /// Stops assigning files, and tells all teams so.
  void halt();

  [[nodiscard]] bool is_halted() const { return is_halted_; }
  /// Whether other teams have been without a file for a while.
  [[nodiscard]] bool others_are_idle() const { return others_are_idle_; }

 private:
  struct Message {
    enum class Kind : std::uint8_t { request, halt, others_are_idle, file, no_file };
    Kind kind = Kind::request;
    std::size_t file = 0;
  };

  void serve();
  void send_to_all(Message::Kind kind);

  MessageQueue requests_;
  MessageQueue replies_;
  std::size_t files_;
  std::optional<Message> reply_;
  bool has_no_more_ = false;
  bool is_halted_ = false;
  bool others_are_idle_ = false;

  // Only the root rank of the world uses these members.
  std::set<int> busy_ranks_;
  std::size_t next_file_;
  Stopwatch since_start_;
  std::optional<double> idle_since_;
  bool told_of_halt_ = false;
  bool told_of_idle_teams_ = false;
};

}  // namespace fedreco
