#include "plan/lumi_scan.hpp"

namespace fedreco {

LumiScan LumiScan::of(const io::EventList& file, const EventFilter& filter, std::size_t most_events) {
  std::vector<io::SectionRange> taken;
  std::map<io::RunLumi, std::pair<std::uint64_t, std::uint64_t>> times;
  const auto take = [&](std::size_t index, const daq::EventHeader& header) {
    const io::RunLumi at{header.run, header.lumi};
    io::extend(taken, index, at);
    // An event without a time uses the tables of its neighbours.
    auto& [first, last] = times[at];
    if (header.time != 0 && (first == 0 || header.time < first)) first = header.time;
    last = std::max(last, header.time);
  };
  EventSelection selection = select_events(file, filter, most_events, take);
  std::vector<ConditionsPoint> points;
  for (const auto& [at, span] : times) {
    points.push_back({at, span.first});
    if (span.second != span.first) points.push_back({at, span.second});
  }
  return {std::move(selection), std::move(taken), std::move(points)};
}

}  // namespace fedreco
