#include "plan/event_selection.hpp"

#include "io/store/event_columns.hpp"

namespace fedreco {

EventSelection select_events(const io::EventFileReader& file, const std::optional<io::LumiMask>& mask,
                             std::size_t most_events,
                             const std::function<void(std::size_t, const daq::EventHeader&)>& take) {
  EventSelection selection;
  io::for_each_piece(file.events(), [&](io::EventRange range) {
    for (std::size_t next = range.first; const daq::EventHeader& header : io::read_headers(file, range)) {
      const std::size_t index = next++;
      const io::RunLumi at{header.run, header.lumi};
      selection.sections.add(at);
      const bool passes_mask = !mask || mask->holds(at);
      if (passes_mask && selection.events_taken < most_events) {
        ++selection.events_taken;
        take(index, header);
      } else {
        selection.is_cut = selection.is_cut || passes_mask;
        selection.sections_left_out.add(at);
      }
    }
  });
  return selection;
}

}  // namespace fedreco
