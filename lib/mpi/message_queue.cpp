#include "mpi/message_queue.hpp"

#include <set>
#include <thread>

namespace fedreco {

bool MessageQueue::Transfer::is_done() {
  int done = 1;
  if (request != MPI_REQUEST_NULL) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

MessageQueue::~MessageQueue() {
  forget_sent();
  for (Backoff backoff; !outgoing_.empty(); forget_sent()) std::this_thread::sleep_for(backoff.next());
}

void MessageQueue::forget_sent() {
  outgoing_.remove_if([](Transfer& transfer) { return transfer.is_done(); });
}

void MessageQueue::send(int rank, Packet packet) {
  if (rank == world_.rank()) {
    incoming_.push_back({{rank, std::move(packet)}});
    return;
  }
  Transfer& transfer = outgoing_.emplace_back(Transfer{{rank, std::move(packet)}});
  const Packet& bytes = transfer.message.packet;
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag_, world_.communicator(),
            &transfer.request);
}

std::optional<MessageQueue::Message> MessageQueue::receive() {
  forget_sent();
  // One probe may only let MPI make progress, so it takes a second probe to find the message.
  for (int misses = 0; world_.size() > 1 && misses < 2;) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag_, world_.communicator(), &found, &status);
    misses = found == 0 ? misses + 1 : 0;
    if (found == 0) continue;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& transfer = incoming_.emplace_back(Transfer{{status.MPI_SOURCE, Packet(size)}});
    MPI_Irecv(transfer.message.packet.data(), size, MPI_BYTE, status.MPI_SOURCE, tag_, world_.communicator(),
              &transfer.request);
  }
  std::set<int> still_sending;
  for (auto transfer = incoming_.begin(); transfer != incoming_.end(); ++transfer) {
    if (still_sending.contains(transfer->message.rank) || !transfer->is_done()) {
      still_sending.insert(transfer->message.rank);
      continue;
    }
    Message message = std::move(transfer->message);
    incoming_.erase(transfer);
    return message;
  }
  return std::nullopt;
}

}  // namespace fedreco
