#include "plan/event_groups.hpp"

#include <algorithm>
#include <array>

#include "io/file/checksums.hpp"

namespace fedreco {
namespace {

/// Adds an event to the last group, or starts a new one. `changes` are the times at which entries of the conditions
/// start.
void extend(std::vector<EventGroup>& groups, std::size_t index, const EventKey& key,
            const std::set<std::uint32_t>& changes) {
  const auto continues = [&](const EventGroup& group) {
    return group.events.end() == index && group.key.at == key.at && group.key.origin == key.origin &&
           (key.seconds == 0 || !group.times ||
            changes.upper_bound(key.seconds) == changes.upper_bound(group.key.seconds));
  };
  if (groups.empty() || !continues(groups.back())) groups.push_back({{index, 0}, key, std::nullopt});
  EventGroup& group = groups.back();
  ++group.events.count;
  if (key.seconds == 0) return;
  group.key.seconds = key.seconds;
  const TimeSpan before = group.times.value_or(TimeSpan{key.seconds, key.seconds});
  group.times = {std::min<std::int64_t>(before.first, key.seconds), std::max<std::int64_t>(before.last, key.seconds)};
}

}  // namespace

TakenEvents take_events(const Job& job, const io::Conditions& conditions, const io::RawReader& reader,
                        std::size_t most_events) {
  std::set<std::uint32_t> changes;
  for (const io::ConditionsEntry& entry : conditions.entries) changes.insert(entry.first_time);
  const bool is_ours = reader.made_by_simulate();
  std::vector<EventGroup> groups;
  std::uint32_t checksum = is_ours ? 1U : 0U;
  const auto take = [&](std::size_t index, const daq::EventHeader& header) {
    const Origin foreign = header.simulated ? Origin::other_simulation : Origin::recorded;
    extend(groups, index, {{header.run, header.lumi}, seconds_of(header), is_ours ? Origin::simulate : foreign},
           changes);
    checksum =
        io::crc32c(bytes_of(std::array<std::uint64_t, 4>{index, header.run, header.lumi, header.event}), checksum);
  };
  EventSelection selection = select_events(reader.file(), job.lumi_mask, most_events, take);
  return {std::move(selection), std::move(groups), checksum};
}

}  // namespace fedreco
