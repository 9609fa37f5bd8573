#include "plan/event_groups.hpp"

#include <algorithm>
#include <array>

#include "io/file/checksums.hpp"

namespace fedreco {

EventGrouper::EventGrouper(const io::Conditions& conditions) {
  for (const io::ConditionsEntry& entry : conditions.entries) changes_.insert(entry.first_time);
}

void EventGrouper::add(std::size_t index, const daq::EventHeader& header, bool is_from_simulate) {
  const Origin foreign = header.simulated ? Origin::other_simulation : Origin::recorded;
  const EventKey key{{header.run, header.lumi}, seconds_of(header), is_from_simulate ? Origin::simulate : foreign};
  const auto continues = [&](const EventGroup& group) {
    return group.events.end() == index && group.key.at == key.at && group.key.origin == key.origin &&
           (key.seconds == 0 || !group.times ||
            changes_.upper_bound(key.seconds) == changes_.upper_bound(group.key.seconds));
  };
  if (groups_.empty() || !continues(groups_.back())) groups_.push_back({{index, 0}, key, std::nullopt});
  EventGroup& group = groups_.back();
  ++group.events.count;
  if (key.seconds == 0) return;
  group.key.seconds = key.seconds;
  const TimeSpan before = group.times.value_or(TimeSpan{key.seconds, key.seconds});
  group.times = {std::min<std::int64_t>(before.first, key.seconds), std::max<std::int64_t>(before.last, key.seconds)};
}

TakenEvents take_events(const Job& job, const io::Conditions& conditions, const io::RawReader& reader,
                        std::size_t most_events) {
  const bool is_ours = reader.made_by_simulate();
  EventGrouper grouper(conditions);
  std::uint32_t checksum = is_ours ? 1U : 0U;
  const auto take = [&](std::size_t index, const daq::EventHeader& header) {
    grouper.add(index, header, is_ours);
    checksum =
        io::crc32c(bytes_of(std::array<std::uint64_t, 4>{index, header.run, header.lumi, header.event}), checksum);
  };
  EventSelection selection = select_events(reader.file(), job.lumi_mask, most_events, take);
  return {std::move(selection), grouper.groups(), checksum};
}

}  // namespace fedreco
