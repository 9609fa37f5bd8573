#pragma once

#include <list>
#include <optional>

#include "mpi/world.hpp"

namespace fedreco {

/// Messages of one kind between ranks, to oneself too. No call waits, and one sender's messages keep their order.
/// Plain messages, because one-sided MPI is missing or makes no progress on many networks.
class MessageQueue {
 public:
  enum class Tag : std::uint8_t { requests, replies, file_requests, file_replies };

  MessageQueue(const World& world, Tag tag) : world_(world), tag_(static_cast<int>(tag)) {}
  /// Waits until all that was sent has left.
  ~MessageQueue();
  MessageQueue(const MessageQueue&) = delete;
  MessageQueue& operator=(const MessageQueue&) = delete;

  void send(int rank, Packet packet);

  struct Message {
    int rank = 0;
    Packet packet;
  };
  /// Also moves the messages along that are on their way.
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
