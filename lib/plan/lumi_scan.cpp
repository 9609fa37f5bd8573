#include "plan/lumi_scan.hpp"

#include "io/store/event_columns.hpp"
#include "io/store/lumi_mask.hpp"

namespace fedreco {

LumiScan LumiScan::of(const io::EventFileReader& file, const std::string& mask, std::size_t most) {
  const std::optional<io::LumiMask> wanted = mask.empty() ? std::nullopt : std::optional(io::LumiMask::parse(mask));
  LumiScan scan;
  std::map<io::RunLumi, std::pair<std::uint32_t, std::uint32_t>> times;
  io::for_each_piece(file.events(), [&](io::EventRange range) {
    for (std::size_t next = range.first; const daq::EventHeader& header : io::read_headers(file, range)) {
      const std::size_t index = next++;
      const io::RunLumi at{header.run, header.lumi};
      scan.sections.add(at);
      if (scan.events_taken == most || (wanted && !wanted->holds(at))) {
        scan.sections_left_out.add(at);
        continue;
      }
      ++scan.events_taken;
      io::extend(scan.taken, index, at);
      // An event without a time has the tables of its neighbours.
      const auto seconds = static_cast<std::uint32_t>(header.time >> 32U);
      auto& [first, last] = times[at];
      if (seconds != 0 && (first == 0 || seconds < first)) first = seconds;
      last = std::max(last, seconds);
    }
  });
  for (const auto& [at, span] : times) {
    scan.conditions_points.push_back({at, span.first});
    if (span.second != span.first) scan.conditions_points.push_back({at, span.second});
  }
  return scan;
}

}  // namespace fedreco
