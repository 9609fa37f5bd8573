#pragma once

namespace fedreco {

/// Before the Backend is made: the ranks of a node take its visible GPUs in turn, unless KOKKOS_DEVICE_ID names one.
void choose_gpu(int place_on_node);

/// For a new thread that will launch kernels. Under OMP_PROC_BIND it would share one core with all the others.
void free_thread_from_first_core();

}  // namespace fedreco
