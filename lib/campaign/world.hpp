#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/bytes.hpp"

namespace fedreco::campaign {

/// The ranks of a job. A process that no launcher started is a world of one, and never starts MPI.
/// Every rank calls the functions that are not plain getters, in the same order.
class World {
 public:
  World();
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }
  /// The CPUs that this rank may use, or its share of the node's if that is less.
  [[nodiscard]] int cpu_share() const;

  /// Runs `work` on every rank. If it throws on any, all throw the error of the lowest such rank.
  void together(const std::function<void()>& work) const;

  /// For a failure that other ranks cannot be told of, as in a collective write.
  [[noreturn]] void abort(const std::string& message) const;

  /// The values of all ranks, end to end by rank.
  template <class Container>
  [[nodiscard]] Container gather(const Container& own) const {
    static_assert(std::is_trivially_copyable_v<typename Container::value_type>);
    const std::vector<std::byte> bytes = gather_bytes(bytes_of(own));
    const auto values = values_in<typename Container::value_type>(bytes);
    return Container(values.begin(), values.end());
  }

  /// Each rank gives as many values.
  void sum(std::span<double> values) const;
  void sum(std::span<std::int64_t> values) const;

 private:
  [[nodiscard]] std::vector<std::byte> gather_bytes(Bytes own) const;

  bool uses_mpi_ = false;
  int rank_ = 0;
  int size_ = 1;
  int ranks_on_node_ = 1;
};

}  // namespace fedreco::campaign
