#include "campaign/block_dealer.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace fedreco::campaign {
namespace {

constexpr int request_tag = 1;
constexpr int answer_tag = 2;
constexpr std::int64_t stop_request = -1;  // Any other request is a number of events done.

void send(std::int64_t value, int rank, int tag) { MPI_Send(&value, 1, MPI_INT64_T, rank, tag, MPI_COMM_WORLD); }

std::int64_t receive(int rank, int tag) {
  std::int64_t value = 0;
  MPI_Recv(&value, 1, MPI_INT64_T, rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return value;
}

}  // namespace

BlockDealer::BlockDealer(const World& world, std::size_t blocks)
    : is_server_(world.is_first()),
      blocks_(static_cast<std::int64_t>(blocks)),
      first_block_(world.rank()),
      undealt_(world.size()) {
  const std::int64_t clients = std::min<std::int64_t>(world.size(), blocks_) - 1;
  if (is_server_ && clients > 0) server_ = std::thread(&BlockDealer::serve, this, clients);
}

BlockDealer::~BlockDealer() {
  if (is_server_) {
    deal(stop_request);
    if (server_.joinable()) server_.join();
  } else if (take_answer() < blocks_) {
    send(stop_request, 0, request_tag);
    receive(0, answer_tag);
  }
}

std::optional<std::size_t> BlockDealer::next(std::size_t events_done) {
  const auto request = static_cast<std::int64_t>(events_done);
  const std::int64_t block = is_server_ && !first_block_ ? deal(request) : take_answer();
  if (block >= blocks_) return std::nullopt;
  if (!is_server_) {
    send(request, 0, request_tag);
    awaits_answer_ = true;
  }
  return block;
}

/// A number past the last block means that there are no more.
std::int64_t BlockDealer::take_answer() {
  if (first_block_) return std::exchange(first_block_, std::nullopt).value_or(blocks_);
  return std::exchange(awaits_answer_, false) ? receive(0, answer_tag) : blocks_;
}

std::int64_t BlockDealer::deal(std::int64_t request) {
  if (request == stop_request) return undealt_ = blocks_;
  events_done_ += request;
  return undealt_++;
}

void BlockDealer::serve(std::int64_t clients) {
  while (clients > 0) {
    // A blocking receive would spin on a core. One probe may only move a message along, and the next find it.
    int waiting = 0;
    MPI_Status status;
    for (int probe = 0; probe < 2 && waiting == 0; ++probe) {
      MPI_Iprobe(MPI_ANY_SOURCE, request_tag, MPI_COMM_WORLD, &waiting, &status);
    }
    if (waiting == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }
    const std::int64_t block = deal(receive(status.MPI_SOURCE, request_tag));
    send(block, status.MPI_SOURCE, answer_tag);
    if (block >= blocks_) --clients;
  }
}

}  // namespace fedreco::campaign
