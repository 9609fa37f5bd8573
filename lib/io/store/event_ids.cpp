#include "io/store/event_ids.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fedreco::io {
namespace {

/// Groups consecutive lumi sections into batches of about a million events.
std::vector<Validity> batches_of(std::span<const FileSections> files) {
  constexpr std::size_t batch_events = 1U << 20U;
  std::map<RunLumi, std::size_t> counts;
  for (const FileSections& file : files) {
    for (const SectionRange& range : file.ranges) counts[range.at] += range.events.count;
  }
  std::vector<Validity> batches;
  std::size_t events = 0;
  for (const auto& [at, count] : counts) {
    if (batches.empty() || events + count > batch_events) {
      batches.push_back({at, at});
      events = 0;
    }
    batches.back().last = at;
    events += count;
  }
  return batches;
}

Duplicates find_in_batch(std::span<const FileSections> files, const OpenEvents& open, const Validity& batch) {
  std::vector<std::pair<EventId, std::size_t>> ids;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::unique_ptr<EventList> file;
    for (const SectionRange& range : files[i].ranges) {
      if (!batch.covers(range.at, 0)) continue;
      if (!file) file = open(files[i].path);
      for_each_id(*file, range.events, [&](std::size_t /*index*/, const EventId& id) { ids.emplace_back(id, i); });
    }
  }
  std::ranges::sort(ids);
  Duplicates found;
  for (std::size_t i = 1; i < ids.size(); ++i) {
    if (ids[i].first == ids[i - 1].first) found.add({1, ids[i].first, ids[i - 1].second, ids[i].second});
  }
  return found;
}

}  // namespace

std::string EventId::text() const { return fmt::format("{}:{}:{}", at.run, at.lumi, event); }

void for_each_id(const EventList& file, EventRange range,
                 const std::function<void(std::size_t, const EventId&)>& visit) {
  for_each_piece(range.count, [&](EventRange piece) {
    piece.first += range.first;
    for (const daq::EventHeader& header : file.headers(piece)) visit(piece.first++, EventId::of(header));
  });
}

std::unique_ptr<EventList> open_event_file(const std::filesystem::path& path) {
  return std::make_unique<EventFileReader>(h5::File::open(path));
}

void extend(std::vector<SectionRange>& ranges, std::size_t index, RunLumi at) {
  if (ranges.empty() || ranges.back().at != at || ranges.back().events.end() != index) {
    ranges.push_back({at, {index, 0}});
  }
  ++ranges.back().events.count;
}

std::vector<SectionRange> section_ranges(const EventList& file) {
  std::vector<SectionRange> ranges;
  for_each_id(file, {0, file.events()}, [&](std::size_t index, const EventId& id) { extend(ranges, index, id.at); });
  return ranges;
}

void Duplicates::add(const Duplicates& more) {
  const std::size_t total = count + more.count;
  if (count == 0) *this = more;
  count = total;
}

std::optional<std::string> Duplicates::warning(std::span<const FileSections> files) const {
  if (count == 0) return std::nullopt;
  const std::string first = files[first_file].path.string();
  return fmt::format(
      "duplicate event ids: {} events repeat an earlier one's, such as {}, which is {}", count, example.text(),
      first_file == second_file ? "twice in " + first : "in " + first + " and in " + files[second_file].path.string());
}

Duplicates find_duplicates(std::span<const FileSections> files, const OpenEvents& open, std::size_t share,
                           std::size_t shares) {
  const std::vector<Validity> batches = batches_of(files);
  Duplicates found;
  for (std::size_t i = share; i < batches.size(); i += shares) found.add(find_in_batch(files, open, batches[i]));
  return found;
}

}  // namespace fedreco::io
