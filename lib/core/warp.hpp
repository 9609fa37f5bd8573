#pragma once

// A warp is 32 GPU threads that work in step, and so need no barriers. Each of them is a lane. On a CPU a warp is one
// thread.

#include <cstdint>
#include <variant>

#include "core/device.hpp"
#include "core/workspace.hpp"

namespace fedreco {

/// All of a warp's lanes must make each call together, or else all of those in `among`. An AMD wavefront of 64 holds
/// two warps.
class Warp {
 public:
  static constexpr int width = on_gpu ? 32 : 1;
  using Mask = std::uint32_t;  ///< A bit for each lane.
  static constexpr Mask all = ~Mask{0};

  KOKKOS_FUNCTION explicit Warp(const Team& team) : team_(team) {}

  /// This warp's number within its launch.
  [[nodiscard]] KOKKOS_FUNCTION int index() const {
    return team_.league_rank() * team_.team_size() + team_.team_rank();
  }

  /// This warp's own uninitialised scratch memory. The launch must have asked for it.
  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION T& scratch() const {
    return take_scratch<T>(team_, team_.team_size())[team_.team_rank()];
  }

  KOKKOS_FORCEINLINE_FUNCTION static int lane() {
#ifdef FEDRECO_ON_DEVICE
    return static_cast<int>(threadIdx.x);
#else
    return 0;
#endif
  }

  /// The lanes whose `vote` is true.
  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, [[maybe_unused]] Mask among = all) {
#if defined(__CUDA_ARCH__)
    return __ballot_sync(among, vote);
#elif defined(FEDRECO_ON_DEVICE)
    return static_cast<Mask>(__ballot(vote) >> (__lane_id() & width)) & among;
#else
    return vote ? 1 : 0;
#endif
  }

  /// How many of the mask's lanes come before this one.
  KOKKOS_FORCEINLINE_FUNCTION static int rank_in(Mask mask) { return count(mask & ((Mask{1} << lane()) - 1)); }
  KOKKOS_FORCEINLINE_FUNCTION static int count(Mask mask) { return Kokkos::Experimental::popcount_builtin(mask); }
  KOKKOS_FORCEINLINE_FUNCTION static int first_in(Mask mask) { return Kokkos::Experimental::countr_zero_builtin(mask); }

  /// The value that the lane `source` passes. T has 32 bits.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T from_lane([[maybe_unused]] int source, T value,
                                                 [[maybe_unused]] Mask among = all) {
#if defined(__CUDA_ARCH__)
    return __shfl_sync(among, value, source);
#elif defined(FEDRECO_ON_DEVICE)
    return __shfl(value, source, width);
#else
    return value;
#endif
  }

  /// The sum over this lane and those before it.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T running_sum(T value) {
    for (int step = 1; step < width; step *= 2) {
      const T earlier = from_lane((lane() - step) & (width - 1), value);
      if (lane() >= step) value += earlier;
    }
    return value;
  }

  /// Gives every lane the same result, if `join` is commutative.
  template <class T, class Join>
  KOKKOS_FORCEINLINE_FUNCTION static T reduce(T value, Join join) {
    for (int step = 1; step < width; step *= 2) value = join(value, from_lane(lane() ^ step, value));
    return value;
  }

  /// Call this between one lane's write to memory and another lane's read of it.
  KOKKOS_FORCEINLINE_FUNCTION static void sync([[maybe_unused]] Mask among = all) {
#if defined(__CUDA_ARCH__)
    __syncwarp(among);
#elif defined(FEDRECO_ON_DEVICE)
    __threadfence_block();
    __builtin_amdgcn_wave_barrier();
#endif
  }

 private:
  const Team& team_;
};

template <class Kernel>
struct InWarps {
  Kernel kernel;
  int count;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Warp warp(team);
    if (warp.index() < count) kernel(warp);
  }
};

/// Calls `kernel(warp)` in `count` warps, each with scratch memory for one Scratch.
template <class Scratch = std::monostate, class Kernel>
void launch_warps(const char* label, const ExecSpace& exec, std::size_t count, const Workspace& workspace,
                  const Kernel& kernel) {
  if (count == 0) return;
  // More warps per team would gain nothing, and a team's scratch memory is limited.
  constexpr int most_warps = 4;
  const int warps = std::clamp(workspace.team_size(most_warps * Warp::width) / Warp::width, 1, most_warps);
  TeamPolicy policy(exec, static_cast<int>((count + warps - 1) / warps), warps, Warp::width);
  policy.set_scratch_size(0, Kokkos::PerTeam(std::is_empty_v<Scratch> ? 0 : scratch_bytes_for<Scratch>(warps)));
  launch(label, policy, InWarps<Kernel>{kernel, static_cast<int>(count)});
}

/// The number of warps that gives each row a lane.
constexpr std::size_t warps_for(std::size_t rows) { return (rows + Warp::width - 1) / Warp::width; }

}  // namespace fedreco
