#include "plan/event_groups.hpp"

#include <algorithm>
#include <array>

#include "io/file/checksums.hpp"

namespace fedreco {

EventGrouper::EventGrouper(const io::Conditions& conditions) {
  for (const io::ConditionsEntry& entry : conditions.entries())
    changes_.insert({entry.validity.times.first, entry.validity.times.last + 1});
}

void EventGrouper::add(std::size_t index, const daq::EventHeader& header, std::optional<daq::Era> simulated_era) {
  const Origin foreign = header.simulated ? Origin::other_simulation : Origin::recorded;
  const EventKey key{{header.run, header.lumi},
                     header.time,
                     simulated_era ? Origin::simulate : foreign,
                     simulated_era.value_or(daq::Era::none)};
  const auto continues = [&](const EventGroup& group) {
    return group.events.end() == index && group.key.at == key.at && group.key.origin == key.origin &&
           group.key.simulated_era == key.simulated_era &&
           (key.time == 0 || !group.times || changes_.upper_bound(key.time) == changes_.upper_bound(group.key.time));
  };
  if (groups_.empty() || !continues(groups_.back())) groups_.push_back({{index, 0}, key, std::nullopt});
  EventGroup& group = groups_.back();
  ++group.events.count;
  group.has_event_without_time |= key.time == 0;
  if (key.time == 0) return;
  group.key.time = key.time;
  const auto seconds = static_cast<std::int64_t>(key.time >> 32U);
  const TimeSpan before = group.times.value_or(TimeSpan{seconds, seconds});
  group.times = {std::min(before.first, seconds), std::max(before.last, seconds)};
}

TakenEvents take_events(const Job& job, const io::Conditions& conditions, const io::EventSource& reader,
                        std::size_t most_events) {
  const bool is_ours = reader.made_by_simulate();
  EventGrouper grouper(conditions);
  std::uint32_t checksum = is_ours ? 1U : 0U;
  std::optional<daq::Era> simulated_era;
  io::RunLumi section;
  const auto take = [&](std::size_t index, const daq::EventHeader& header) {
    // The events of a lumi section come from the same FEDs.
    if (is_ours && (!simulated_era || section != io::RunLumi{header.run, header.lumi})) {
      FedIds feds = reader.feds(daq::Detector::pixel, {index, 1});
      feds.merge(reader.feds(daq::Detector::hcal, {index, 1}));
      simulated_era = daq::simulated_era(feds);
      section = {header.run, header.lumi};
    }
    grouper.add(index, header, simulated_era);
    checksum =
        io::crc32c(bytes_of(std::array<std::uint64_t, 4>{index, header.run, header.lumi, header.event}), checksum);
  };
  EventSelection selection = select_events(reader, job.filter, most_events, take);
  return {std::move(selection), grouper.groups(), checksum};
}

}  // namespace fedreco
