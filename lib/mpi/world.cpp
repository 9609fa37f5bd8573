#include "mpi/world.hpp"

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
#include "io/hdf5/hdf5.hpp"

namespace fedreco {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

int tasks_of_srun() {
  // mpirun starts its daemons through srun, and the ranks inherit their variables.
  constexpr std::array of_mpirun{"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"};
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return tasks == nullptr || std::ranges::any_of(of_mpirun, is_set) ? 0 : parse_number<int>(tasks).value_or(0);
}

/// Starting MPI without a launcher takes almost a second, and fails where the launcher's services are missing.
bool started_by_launcher() {
  constexpr std::array rank_variables{"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",    "PMI_ID",
                                      "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK"};
  return std::ranges::any_of(rank_variables, is_set) || tasks_of_srun() > 1;
}

void sleep_until_done(MPI_Request& request) {
  constexpr int looks = 8;  // Each MPI_Test may advance a collective by only one round.
  for (Backoff backoff;; std::this_thread::sleep_for(backoff.next() / 4)) {
    for (int look = 0, done = 0; look < looks; ++look) {
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      if (done != 0) return;
    }
  }
}

struct RankError {
  enum class Kind : std::uint8_t { none, input, other };
  Kind kind = Kind::none;
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.message); }
};

}  // namespace

World::World() : slurm_tasks_(tasks_of_srun()), started_mpi_(started_by_launcher()) {
  if (!started_mpi_) return;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level_);
  io::h5::start_library();
  communicator_ = MPI_COMM_WORLD;
  find_place();
}

World::World(const World& whole, int teams) {
  if (teams == whole.size()) return;
  whole.on_all_ranks([] {});  // A barrier that sleeps. MPI_Comm_split would spin until the last rank arrives.
  MPI_Comm_split(whole.communicator_, whole.team_of(whole.rank(), teams), whole.rank(), &communicator_);
  find_place();
}

void World::find_place() {
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank_on_node_);
  MPI_Comm_size(node, &ranks_on_node_);
  MPI_Comm_free(&node);
}

World::~World() {
  if (started_mpi_) {
    MPI_Finalize();
  } else if (communicator_ != MPI_COMM_NULL) {
    MPI_Comm_free(&communicator_);
  }
}

void World::check_launch() const {
  if (slurm_tasks_ > size_) {
    throw InputError(
        fmt::format("srun started {} tasks, but MPI connected only {}, so the tasks would repeat each other's work. "
                    "Give srun the --mpi "
                    "plug-in that this MPI was built for (see 'srun --mpi=list', and FEDRECO_MPI in slurm/site.sh). "
                    "For tasks that are "
                    "meant to work alone, start each with 'env -u SLURM_STEP_NUM_TASKS'",
                    slurm_tasks_, size_));
  }
  if (thread_level_ < MPI_THREAD_FUNNELED) {
    throw InputError("this MPI does not allow threads in a rank: use one that grants MPI_THREAD_FUNNELED");
  }
}

int World::cpu_share() const {
  cpu_set_t allowed{};
  const int on_node = static_cast<int>(std::thread::hardware_concurrency());
  const int usable = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : on_node;
  return std::max(1, std::min(usable, on_node / ranks_on_node_));
}

void World::on_all_ranks(const std::function<void()>& work) const {
  if (size_ == 1) {
    work();
    return;
  }
  RankError own;
  try {
    work();
  } catch (const InputError& error) {
    own = {RankError::Kind::input, error.what()};
  } catch (const std::exception& error) {
    // An error that comes from a team already names its rank.
    const bool has_rank = std::string_view(error.what()).starts_with("rank ");
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    own = {RankError::Kind::other, has_rank ? error.what() : fmt::format("rank {}: {}", rank, error.what())};
  }
  for (const RankError& error : all_gather(own)) {
    if (error.kind == RankError::Kind::input) throw InputError(error.message);
    if (error.kind == RankError::Kind::other) throw std::runtime_error(error.message);
  }
}

void World::on_root(const std::function<void()>& work) const {
  on_all_ranks([&] {
    if (is_root()) work();
  });
}

void World::distribute(std::size_t count, const std::function<void(std::size_t)>& work) const {
  // Each rank takes consecutive indices, so that the error of the lowest rank is the error of the lowest index.
  const auto start = [&](std::size_t rank) { return (rank * count + size_ - 1) / size_; };
  on_all_ranks([&] {
    for (std::size_t i = start(rank_); i < start(rank_ + 1); ++i) work(i);
  });
}

Packet World::all_gather_bytes(const Packet& own) const {
  const auto own_size = static_cast<std::int64_t>(own.size());
  std::vector<std::int64_t> sizes(size_);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(&own_size, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, communicator_, &request);
  sleep_until_done(request);
  const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
  if (total > std::numeric_limits<int>::max())
    throw InputError("the description of the job's inputs takes over 2 GiB: split the job with --shard");
  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> starts(size_);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  Packet all(total);
  MPI_Iallgatherv(own.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE,
                  communicator_, &request);
  sleep_until_done(request);
  return all;
}

}  // namespace fedreco
