#pragma once

#include <cstdint>

#include "core/runtime/timers.hpp"

namespace fedreco {

/// What some threads have done.
struct WorkCounters {
  std::size_t events = 0;
  std::size_t events_selected = 0;
  std::size_t blocks = 0;
  std::uint64_t bytes_read = 0;     ///< Of fragments.
  std::uint64_t bytes_written = 0;  ///< To the output and to the parts.
  Timers timers;
  Totals<std::int64_t> rows;

  void add(const WorkCounters& more) {
    events += more.events;
    events_selected += more.events_selected;
    blocks += more.blocks;
    bytes_read += more.bytes_read;
    bytes_written += more.bytes_written;
    timers.add(more.timers);
    rows.add(more.rows);
  }

  static auto fields(auto& self) {
    return std::tie(self.events, self.events_selected, self.blocks, self.bytes_read, self.bytes_written, self.timers,
                    self.rows);
  }
};

}  // namespace fedreco
