#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace fedreco {

/// How a step's work is divided among the hardware's threads. Both schedules give the same bits.
enum class Schedule : std::uint8_t {
  lanes,  ///< A thread takes a FED at a time, on SIMD lanes. CPUs only.
  teams,  ///< A team of threads takes a FED, in scratch memory. Made for GPUs.
};

/// Choices that change the speed and never the result.
struct Tuning {
  std::optional<Schedule> schedule;          ///< Default: the back end's own.
  std::optional<int> team_size;              ///< Default: each kernel's own.
  std::optional<std::size_t> scratch_bytes;  ///< The most a team may use; work that needs more goes to global memory.
  bool poison_buffers = false;
};

/// Initialises Kokkos when it is made, and finalises Kokkos when it is destroyed. It does neither if Kokkos was
/// already running.
class Backend {
 public:
  explicit Backend(int threads);
  ~Backend();
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  static bool is_gpu();
  static Schedule default_schedule() { return is_gpu() ? Schedule::teams : Schedule::lanes; }
  /// Such as "Kokkos 5.2.2 OpenMP". Needs no Backend object.
  static std::string name();
  /// The model of the CPU or GPU, with the threads in use.
  static std::string device();
  /// Throws InputError for a tuning that this back end cannot run.
  static void check(const Tuning& tuning);

 private:
  bool owns_kokkos_;
};

}  // namespace fedreco
