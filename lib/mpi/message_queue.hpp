#pragma once

#include <list>
#include <optional>

#include "mpi/world.hpp"

namespace fedreco {

/// Non-blocking messages with one MPI tag. A rank may also send to itself, and the messages of one sender keep their
/// order. It uses point-to-point calls, because on many networks one-sided MPI is missing or makes no progress.
class MessageQueue {
 public:
  enum class Tag : std::uint8_t { requests, replies, file_requests, file_replies };

  MessageQueue(const World& world, Tag tag) : world_(world), tag_(static_cast<int>(tag)) {}
  /// Waits until all sends have completed.
  ~MessageQueue();
  MessageQueue(const MessageQueue&) = delete;
  MessageQueue& operator=(const MessageQueue&) = delete;

  void send(int rank, Packet packet);

  struct Message {
    int rank = 0;
    Packet packet;
  };
  /// Returns the next complete message, if there is one. It also lets MPI make progress on the others.
  std::optional<Message> receive();

 private:
  struct Transfer {
    Message message;
    MPI_Request request = MPI_REQUEST_NULL;

    bool is_done();
  };
  void forget_sent();

  const World& world_;
  int tag_;
  std::list<Transfer> incoming_;
  std::list<Transfer> outgoing_;
};

}  // namespace fedreco
