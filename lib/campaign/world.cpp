#include "campaign/world.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <thread>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::campaign {
namespace {

/// Starting MPI alone takes a good part of a second, and fails where the launcher's services are missing.
bool started_by_launcher() {
  constexpr std::array rank_variables{"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",    "PMI_ID",
                                      "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK"};
  const char* slurm_tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return std::ranges::any_of(rank_variables, [](const char* name) { return std::getenv(name) != nullptr; }) ||
         (slurm_tasks != nullptr && parse_number<int>(slurm_tasks) > 1);
}

}  // namespace

World::World() : uses_mpi_(started_by_launcher()) {
  if (!uses_mpi_) return;
  // The block dealer calls MPI from a thread of its own, while the main thread does not.
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (granted < MPI_THREAD_SERIALIZED && size_ > 1) abort("this MPI library does not grant MPI_THREAD_SERIALIZED");
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks_on_node_);
  MPI_Comm_free(&node);
}

World::~World() {
  if (uses_mpi_) MPI_Finalize();
}

int World::cpu_share() const {
  cpu_set_t allowed{};
  const int on_node = static_cast<int>(std::thread::hardware_concurrency());
  const int usable = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : on_node;
  return std::max(1, std::min(usable, on_node / ranks_on_node_));
}

void World::together(const std::function<void()>& work) const {
  if (size_ == 1) {
    work();
    return;
  }
  // A report is a letter for the kind of error, the message and a zero.
  std::string report;
  try {
    work();
  } catch (const InputError& error) {
    report = fmt::format("I{}{}", error.what(), '\0');
  } catch (const std::exception& error) {
    report = fmt::format("Frank {}: {}{}", rank_, error.what(), '\0');
  }
  const std::string reports = gather(report);
  if (reports.empty()) return;
  const std::string message = reports.substr(1, reports.find('\0') - 1);
  if (reports.front() == 'I') throw InputError(message);
  throw std::runtime_error(message);
}

void World::abort(const std::string& message) const {
  fmt::print(stderr, "fedreco: error: rank {}: {}\n", rank_, message);
  if (uses_mpi_) MPI_Abort(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

std::vector<std::byte> World::gather_bytes(Bytes own) const {
  if (size_ == 1) return {own.begin(), own.end()};
  const auto own_size = static_cast<std::int64_t>(own.size());
  std::vector<std::int64_t> sizes(size_);
  MPI_Allgather(&own_size, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
  if (total > std::numeric_limits<int>::max()) abort("the job has too many blocks: raise --block-events");
  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> starts(size_);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  std::vector<std::byte> all(total);
  if (total > 0) {
    MPI_Allgatherv(own.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
  }
  return all;
}

void World::sum(std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void World::sum(std::span<std::int64_t> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
}

}  // namespace fedreco::campaign
