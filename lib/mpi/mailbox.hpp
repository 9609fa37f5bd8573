#pragma once

#include <list>
#include <optional>

#include "mpi/world.hpp"

namespace fedreco {

/// Messages of one kind between ranks, to oneself too. No call waits, and one sender's messages keep their order.
/// Plain messages, because one-sided MPI is missing or makes no progress on many networks.
class Mailbox {
 public:
  enum class Kind : std::uint8_t { orders, reports, file_requests, file_answers };

  Mailbox(const World& world, Kind kind) : world_(world), tag_(static_cast<int>(kind)) {}
  /// Waits until all that was sent has left.
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  void send(int rank, Packet packet);

  struct Letter {
    int rank = 0;
    Packet packet;
  };
  /// Also moves the messages along that are on their way.
  std::optional<Letter> receive();

 private:
  struct Transfer {
    Letter letter;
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
