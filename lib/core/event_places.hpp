#pragma once

#include "core/workspace.hpp"

namespace fedreco {

/// Where each event's items are in the buffers that a team needs only while it works on that event. An event gets a
/// place for each of its rows, and `spare` more. A kernel of one thread gives every event the same places, which then
/// stay in the cache.
class EventPlaces {
 public:
  static constexpr int spare = 2;

  EventPlaces(const ExecSpace& exec, std::size_t events, std::size_t rows)
      : total_(rows + spare * events), is_reused_(is_one_thread(exec)) {}

  template <class T>
  [[nodiscard]] DeviceView<T> take(Workspace& workspace) const {
    return workspace.take<T>(total_);
  }

  /// The part of a buffer for an event with `rows` rows, of which the block has `rows_before` in earlier events.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::span<T> of(const DeviceView<T>& buffer, int event,
                                                            std::size_t rows_before, std::size_t rows) const {
    return span_of(buffer, is_reused_ ? 0 : rows_before + std::size_t{spare} * event, rows + spare);
  }

 private:
  std::size_t total_;
  bool is_reused_;
};

}  // namespace fedreco
