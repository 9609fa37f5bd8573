#pragma once

// The Views that kernels read and write. None of them owns its memory: an Arena does, and keeps it between blocks.
// The memory space is part of the type, so a kernel cannot be given host memory by mistake. With
// KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK, every access is checked.
//
// A std::span is for host code, and for the piece that one thread or team works on, such as one row or one fragment.

#include <Kokkos_Core.hpp>
#include <span>

// Inlines every call in a function. With bounds checks it does nothing: each access would get its own copy of the code
// for the error message, and GCC would need more than 10 GB for one file.
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
#define FEDRECO_FLATTEN
#else
#define FEDRECO_FLATTEN [[gnu::flatten]]
#endif

namespace fedreco {

using ExecSpace = Kokkos::DefaultExecutionSpace;
using DeviceSpace = ExecSpace::memory_space;
using PinnedSpace = Kokkos::SharedHostPinnedSpace;

inline constexpr bool on_gpu = !std::is_same_v<DeviceSpace, Kokkos::HostSpace>;

template <class T, class Space>
using View = Kokkos::View<T*, Space, Kokkos::MemoryUnmanaged>;

template <class T>
using DeviceView = View<T, DeviceSpace>;

/// Rows of `Width` values each, stored row after row: `adc(digi, sample)`.
template <class T, std::size_t Width>
// NOLINTNEXTLINE(modernize-avoid-c-arrays): a View's fixed extent
using DeviceRows = Kokkos::View<T* [Width], Kokkos::LayoutRight, DeviceSpace, Kokkos::MemoryUnmanaged>;

/// The caller vouches that the values are in that memory space.
template <class Space, class T>
KOKKOS_FORCEINLINE_FUNCTION View<T, Space> as_view(std::span<T> values) {
  return View<T, Space>(values.data(), values.size());
}

/// All of a View's values, for code that runs where they are.
template <class AnyView>
KOKKOS_FORCEINLINE_FUNCTION auto span_of(const AnyView& view) {
  return std::span<typename AnyView::value_type>(view.data(), view.size());
}

/// `count` values from `first` on, such as those of one event.
template <class T, class Space>
KOKKOS_FORCEINLINE_FUNCTION std::span<T> span_of(const View<T, Space>& view, std::size_t first, std::size_t count) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  if (first > view.size() || count > view.size() - first) Kokkos::abort("fedreco: a range is outside its View");
#endif
  return {view.data() + first, count};
}

/// The same range as a View. It costs less to compile and to run than Kokkos::subview.
template <class T, class Space>
KOKKOS_FORCEINLINE_FUNCTION View<T, Space> slice(const View<T, Space>& view, std::size_t first, std::size_t count) {
  return as_view<Space>(span_of(view, first, count));
}

template <class T, std::size_t Width>
KOKKOS_FORCEINLINE_FUNCTION std::span<T, Width> row_of(const DeviceRows<T, Width>& rows, std::size_t row) {
  return std::span<T, Width>(&rows(row, 0), Width);
}

}  // namespace fedreco
