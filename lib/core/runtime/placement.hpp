#pragma once

namespace fedreco {

/// The ranks of a node take its visible GPUs in turn, unless KOKKOS_DEVICE_ID names one. Call this before making the
/// Backend.
void choose_gpu(int place_on_node);

/// A new thread that will launch kernels calls this. Otherwise, under OMP_PROC_BIND, all such threads would share one
/// core.
void free_thread_from_first_core();

}  // namespace fedreco
