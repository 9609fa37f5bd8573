#pragma once

#include <algorithm>
#include <stdexcept>

#include "core/launch.hpp"

namespace fedreco {

/// How the lane schedule launches its work. This cuts the indices below `count` into pieces of at most `chunk`, and
/// calls `work(first, size)` for each piece on whichever host thread is free.
template <class Work>
void for_each_host_chunk(const char* label, const ExecSpace& exec, std::size_t count, std::size_t chunk,
                         const Work& work) {
  if constexpr (on_gpu) {
    throw std::logic_error("the lane schedule runs on CPUs only");
  } else {
    using Policy = Kokkos::RangePolicy<ExecSpace, Kokkos::Schedule<Kokkos::Dynamic>>;
    launch(label, Policy(exec, 0, (count + chunk - 1) / chunk, Kokkos::ChunkSize(1)),
           [&](std::size_t index) { work(index * chunk, std::min(chunk, count - index * chunk)); });
  }
}

}  // namespace fedreco
