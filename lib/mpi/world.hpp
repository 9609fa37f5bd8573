#pragma once

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "mpi/packet.hpp"

namespace fedreco {

/// The time to sleep between two polls for a message. MPI's own wait spins on a core that another rank could use.
class Backoff {
 public:
  static constexpr std::chrono::microseconds longest{8000};

  std::chrono::microseconds next() { return std::exchange(pause_, std::min(longest, pause_ * 2)); }

 private:
  std::chrono::microseconds pause_{100};
};

/// An MPI communicator: all ranks of a job, or a team of them. Rank 0 is the root rank. A process that was not started
/// by a launcher is a world of one rank, and never starts MPI. All functions but the getters are collective: every rank
/// calls them in the same order, from its main thread.
class World {
 public:
  World();
  /// Splits `whole` into that many teams of consecutive ranks, and becomes the team of this rank.
  World(const World& whole, int teams);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }
  [[nodiscard]] int rank_on_node() const { return rank_on_node_; }
  [[nodiscard]] int ranks_on_node() const { return ranks_on_node_; }
  [[nodiscard]] bool spans_nodes() const { return ranks_on_node_ < size_; }
  [[nodiscard]] int team_of(int rank, int teams) const { return static_cast<int>(std::int64_t{rank} * teams / size_); }
  /// The number of CPUs that this rank may use, or its share of the node's CPUs if that is less.
  [[nodiscard]] int cpu_share() const;
  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }

  /// Throws InputError if the launcher and MPI do not fit together, or MPI does not allow threads.
  void check_launch() const;

  /// Runs `work` on every rank. If it throws on any rank, all ranks throw the error of the lowest such rank.
  void on_all_ranks(const std::function<void()>& work) const;
  /// Runs `work` on the root rank only. If it throws, all ranks throw that error.
  void on_root(const std::function<void()>& work) const;
  /// Calls `work(i)` once for each i below `count`, spread over the ranks. Errors are shared as in on_all_ranks.
  void distribute(std::size_t count, const std::function<void(std::size_t)>& work) const;

  /// Returns the value of every rank, in rank order.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const T& own) const {
    if (size_ == 1) return {own};
    const Packet all = all_gather_bytes(packed(own));
    std::vector<T> values;
    for (Bytes left = all; !left.empty();) values.push_back(unpack<T>(left));
    return values;
  }

  /// Returns the lists of all ranks, joined in rank order.
  template <class T>
  [[nodiscard]] std::vector<T> concatenate(const std::vector<T>& own) const {
    std::vector<T> all;
    for (std::vector<T>& list : all_gather(own)) std::ranges::move(list, std::back_inserter(all));
    return all;
  }

  /// Returns the root rank's value.
  template <class T>
  [[nodiscard]] T broadcast(const T& own) const {
    return size_ == 1 ? own : unpacked<T>(all_gather_bytes(is_root() ? packed(own) : Packet()));
  }

 private:
  void find_place();
  [[nodiscard]] Packet all_gather_bytes(const Packet& own) const;

  int slurm_tasks_ = 0;  ///< 0 unless srun started this process.
  int thread_level_ = MPI_THREAD_FUNNELED;
  bool started_mpi_ = false;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int rank_on_node_ = 0;
  int ranks_on_node_ = 1;
};

}  // namespace fedreco
