#include "core/runtime/backend.hpp"

#include <sched.h>

#include <bit>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "core/input_error.hpp"
#include "core/runtime/cpu_check.hpp"
#include "core/runtime/gpu.hpp"
#include "core/runtime/placement.hpp"

namespace fedreco {
namespace {

constexpr int largest_gpu_team = 512;

[[maybe_unused]] std::string cpu_model() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

void choose_gpu(int place_on_node) {
  const int devices = count_gpus();
  if (devices > 0) setenv("KOKKOS_DEVICE_ID", std::to_string(place_on_node % devices).c_str(), 0);
}

void free_thread_from_first_core() {
#ifdef KOKKOS_ENABLE_OPENMP
  // Asking for its place makes OpenMP bind the thread now, and not at its first kernel.
  if (omp_get_num_places() == 0 || omp_get_place_num() < 0) return;
  cpu_set_t all{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &all);
  }
  sched_setaffinity(0, sizeof all, &all);
#endif
}

Backend::Backend(int threads) : owns_kokkos_(!Kokkos::is_initialized()) {
  require_cpu();
  if (!owns_kokkos_) return;
  require_gpu();
  Kokkos::InitializationSettings settings;
  // Kokkos would warn on every rank about unbound threads; binding is the launcher's business.
  settings.set_disable_warnings(true);
  settings.set_num_threads(threads);
  Kokkos::initialize(settings);
}

Backend::~Backend() {
  if (owns_kokkos_) Kokkos::finalize();
}

bool Backend::is_gpu() { return on_gpu; }

std::string Backend::name() {
  return "Kokkos " + std::to_string(KOKKOS_VERSION_MAJOR) + "." + std::to_string(KOKKOS_VERSION_MINOR) + "." +
         std::to_string(KOKKOS_VERSION_PATCH) + " " + ExecSpace::name();
}

std::string Backend::device() {
#if defined(KOKKOS_ENABLE_CUDA)
  return std::string(ExecSpace().cuda_device_prop().name) + " (device " + std::to_string(Kokkos::device_id()) + ")";
#elif defined(KOKKOS_ENABLE_HIP)
  return std::string(ExecSpace::hip_device_prop().name) + " (device " + std::to_string(Kokkos::device_id()) + ")";
#else
  const int threads = ExecSpace().concurrency();
  return cpu_model() + ", " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
#endif
}

void Backend::check(const Tuning& tuning) {
  if (on_gpu && tuning.schedule == Schedule::lanes) {
    throw InputError("--schedule lanes needs a CPU build; this one is for " + name());
  }
  if (!tuning.team_size) return;
  const int size = *tuning.team_size;
  if (on_gpu && (size > largest_gpu_team || !std::has_single_bit(static_cast<unsigned>(size)))) {
    throw InputError("--team-size must be a power of two up to " + std::to_string(largest_gpu_team) + " on a GPU");
  }
  if (!on_gpu && size > ExecSpace().concurrency()) {
    throw InputError("--team-size " + std::to_string(size) + " needs as many threads, and there are " +
                     std::to_string(ExecSpace().concurrency()));
  }
}

}  // namespace fedreco
