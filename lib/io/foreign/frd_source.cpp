#include "io/foreign/frd_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/runtime/thread_pool.hpp"
#include "daq/fragment_list.hpp"
#include "daq/tcds.hpp"
#include "io/file/checksums.hpp"
#include "io/file/file_identity.hpp"
#include "io/foreign/frd.hpp"
#include "io/foreign/pixeltrack_events.hpp"
#include "io/store/raw_reader.hpp"

namespace fedreco::io {
namespace {

/// What only an event's fragments can tell.
struct EventSummary {
  daq::EventHeader header;
  std::array<bool, daq::detectors.size()> has_bytes{};
};

/// An FRD file has no index, and a job opens each input several times. So a process remembers the lists that it has
/// made for its latest files. `make` gives one item for each event.
template <class Item>
std::shared_ptr<const std::vector<Item>> remembered(const std::string& key,
                                                    const std::function<std::vector<Item>()>& make) {
  constexpr std::size_t most_events = std::size_t{1} << 19U;
  constexpr std::size_t most_files = 4096;
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const std::vector<Item>>> lists;
  static std::deque<std::string> oldest_first;
  static std::size_t events = 0;

  std::unique_lock lock(mutex);
  if (const auto known = lists.find(key); known != lists.end()) return known->second;
  lock.unlock();
  auto list = std::make_shared<const std::vector<Item>>(make());
  lock.lock();
  for (; !lists.empty() && (events + list->size() > most_events || lists.size() == most_files);
       oldest_first.pop_front())
    events -= lists.extract(oldest_first.front()).mapped()->size();
  if (lists.emplace(key, list).second) {
    oldest_first.push_back(key);
    events += list->size();
  }
  return list;
}

class FrdSource : public EventSource {
 public:
  FrdSource(InputFile file, const std::string& stamp, const FrdSettings& settings)
      : file_(std::move(file)),
        key_(fmt::format("{} {} {}", stamp, fmt::join(settings.assign, " "), file_.path().string())),
        from_simulate_(settings.from_simulate),
        records_(remembered<FrdRecord>(key_, [&] { return read_records(); })) {
    for (const std::string& rule : settings.assign) assignment_.assign(rule);
    ContentId id;
    for (const FrdRecord& record : *records_)
      id.add("records", bytes_of(std::array<std::uint64_t, 3>{record.header.event, record.end(), record.checksum}));
    content_id_ = id.text();
  }

  [[nodiscard]] std::size_t events() const override { return records_->size(); }
  [[nodiscard]] bool made_by_simulate() const override { return from_simulate_; }
  [[nodiscard]] std::string content_id() const override { return content_id_; }
  [[nodiscard]] Lineage lineage() const override { return {}; }

  [[nodiscard]] std::vector<daq::EventHeader> headers(EventRange range) const override {
    std::vector<daq::EventHeader> found;
    for (const EventSummary& event : summaries(range)) found.emplace_back(event.header).simulated |= from_simulate_;
    return found;
  }

  [[nodiscard]] bool has_bytes(daq::Detector detector, EventRange range) const override {
    return std::ranges::any_of(summaries(range), [&](const EventSummary& event) {
      return event.has_bytes.at(static_cast<std::size_t>(detector));
    });
  }

  [[nodiscard]] daq::FedIds feds(daq::Detector detector, EventRange range) const override {
    daq::FedIds ids;
    std::vector<std::byte> payload;
    for (std::size_t index = range.first; index < range.end(); ++index) {
      for (const FrdFragment& fragment : read_frd_fragments(file_, index, records_->at(index), payload)) {
        if (fragment.fed != no_fed && detector_of(fragment) == detector) ids.insert(fragment.fed);
      }
    }
    return ids;
  }

  [[nodiscard]] std::vector<std::int64_t> bytes_to_read(const Detectors& /*detectors*/,
                                                        EventRange range) const override {
    return members_of<std::int64_t>(std::span(*records_).subspan(range.first, range.count), &FrdRecord::payload_size);
  }

  [[nodiscard]] RawBlock read(const Detectors& detectors, EventRange range, Arena& pinned) const override {
    constexpr std::size_t grain = 16;
    std::vector<daq::RawEvent> events(range.count);
    ThreadPool::share(range.count, grain, [&](std::size_t first, std::size_t end) {
      std::vector<std::byte> payload;
      for (std::size_t i = first; i < end; ++i) events[i] = imported(range.first + i, payload);
    });
    RawBlock block{{},
                   members_of<daq::EventHeader>(events, &daq::RawEvent::header),
                   members_of<std::vector<ErrorRecord>>(events, &daq::RawEvent::errors)};
    for (const daq::Detector detector : detectors) {
      block.blocks.at(static_cast<std::size_t>(detector)) =
          daq::FragmentList(events, assignment_, detector).to_block(pinned);
    }
    return block;
  }

 private:
  [[nodiscard]] std::vector<FrdRecord> read_records() const {
    std::vector<FrdRecord> records;
    for_each_frd_record(file_, [&](std::size_t /*index*/, const FrdRecord& record) { records.push_back(record); });
    return records;
  }

  [[nodiscard]] daq::RawEvent imported(std::size_t index, std::vector<std::byte>& payload) const {
    daq::RawEvent event = read_frd_event(file_, index, records_->at(index), payload);
    if (const auto cause = daq::exceeded_limit(event, index)) file_.fail(*cause);
    daq::record_framing_faults(event);
    daq::apply_tcds_record(event, false);
    std::ranges::stable_sort(event.errors, {}, &ErrorRecord::fed);
    event.header.simulated |= from_simulate_;
    return event;
  }

  static daq::RawFragment copy_of(const FrdFragment& fragment) {
    return {fragment.fed, {fragment.bytes.begin(), fragment.bytes.end()}};
  }

  [[nodiscard]] daq::Detector detector_of(const FrdFragment& fragment) const {
    const std::optional<daq::Detector> by_id = assignment_.detector_of_id(fragment.fed);
    return by_id ? *by_id : assignment_.detector_of(copy_of(fragment));
  }

  /// An event's ids and time are in its TCDS record, somewhere among its fragments. So the first call reads the file.
  [[nodiscard]] std::span<const EventSummary> summaries(EventRange range) const {
    if (!summaries_) summaries_ = remembered<EventSummary>(key_, [&] { return summarise(); });
    return std::span(*summaries_).subspan(range.first, range.count);
  }

  [[nodiscard]] std::vector<EventSummary> summarise() const {
    std::vector<EventSummary> all(records_->size());
    std::vector<std::byte> payload;
    for (std::size_t index = 0; index < all.size(); ++index) {
      daq::RawEvent event{(*records_)[index].header, {}, {}};
      for (const FrdFragment& fragment : read_frd_fragments(file_, index, (*records_)[index], payload)) {
        all[index].has_bytes.at(static_cast<std::size_t>(detector_of(fragment))) = true;
        if (daq::may_be_tcds_fed(fragment.fed)) event.fragments.push_back(copy_of(fragment));
      }
      daq::apply_tcds_record(event, false);
      all[index].header = event.header;
    }
    return all;
  }

  InputFile file_;
  std::string key_;
  daq::FedAssignment assignment_;
  bool from_simulate_;
  std::shared_ptr<const std::vector<FrdRecord>> records_;
  mutable std::shared_ptr<const std::vector<EventSummary>> summaries_;
  std::string content_id_;
};

}  // namespace

std::unique_ptr<EventSource> open_events(const std::filesystem::path& path, const FrdSettings& settings) {
  const std::string stamp = stamp_of(path);
  InputFile file(path);
  // An empty FRD file has no events, but an empty raw file is damaged.
  if (file.starts_with("\x89HDF") || (file.size() == 0 && path.extension() != ".raw"))
    return std::make_unique<RawReader>(path);
  const Fit raw_bin = file.size() == 0 ? Fit::no : fit_as_raw_bin(file);
  if (file.starts_with("root") || (raw_bin >= Fit::whole && raw_bin >= fit_as_frd(file)))
    file.fail("this is not an HDF5 file or an FRD file: convert it with 'fedreco import' first");
  if (fit_as_frd(file) > raw_bin) return std::make_unique<FrdSource>(std::move(file), stamp, settings);
  return std::make_unique<RawReader>(path);
}

}  // namespace fedreco::io
