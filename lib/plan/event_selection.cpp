#include "plan/event_selection.hpp"

namespace fedreco {

std::vector<std::string> EventFilter::Text::changes(const Text& earlier) const {
  std::vector<std::string> found;
  if (lumi_mask != earlier.lumi_mask) found.emplace_back("the lumi mask differs");
  if (pick != earlier.pick) found.emplace_back("the events of --pick differ");
  return found;
}

EventFilter EventFilter::of(const Text& text) {
  return {text.lumi_mask.empty() ? std::nullopt : std::optional(io::LumiMask::parse(text.lumi_mask)),
          io::EventPick::of_text(text.pick)};
}

EventSelection select_events(const io::EventList& file, const EventFilter& filter, std::size_t most_events,
                             const std::function<void(std::size_t, const daq::EventHeader&)>& take) {
  EventSelection selection;
  io::for_each_piece(file.events(), [&](io::EventRange range) {
    for (std::size_t next = range.first; const daq::EventHeader& header : file.headers(range)) {
      const std::size_t index = next++;
      const io::RunLumi at{header.run, header.lumi};
      selection.sections.add(at);
      const bool passes = filter.passes(io::EventId::of(header));
      if (passes && selection.events_taken < most_events) {
        ++selection.events_taken;
        take(index, header);
      } else {
        selection.is_cut = selection.is_cut || passes;
        selection.sections_left_out.add(at);
      }
    }
  });
  return selection;
}

}  // namespace fedreco
