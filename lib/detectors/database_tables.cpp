#include "detectors/database_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "detectors/builtin_conditions.hpp"
#include "io/foreign/conddb/run_info.hpp"

namespace fedreco {
namespace {

using io::conddb::ChosenTag;
using io::conddb::Interval;
using ChosenTags = std::map<std::string, ChosenTag>;

void expect_type(const ChosenTag& chosen, const std::string& record, const io::conddb::PayloadType& type) {
  if (chosen.tag.type == type.name) return;
  throw InputError(chosen.database->path(), fmt::format("tag {} has the type {}, but {} needs {}. Name a tag of that "
                                                        "type with --tag {}=TAG. 'fedreco inspect' lists the types",
                                                        chosen.tag.name, chosen.tag.type, record, type.name, record));
}

/// The tag of one of a route's records, within the requested range.
class RecordReader {
 public:
  RecordReader(const DatabaseRecord& record, const ChosenTag& chosen, const io::Validity& range, io::TimeRange times)
      : record_(record), chosen_(chosen) {
    expect_type(chosen, record.name, *record.type);
    std::optional<double> last_value;
    for (Interval& interval : chosen.intervals()) {
      if (!interval.validity.overlap({range.first, range.last, times})) continue;
      const auto value =
          record.only_value != nullptr ? std::optional(record.only_value(read(interval.hash))) : std::nullopt;
      if (value && value == last_value) {
        intervals_.back().validity.last = interval.validity.last;
        intervals_.back().validity.times.last = interval.validity.times.last;
      } else {
        intervals_.push_back(std::move(interval));
      }
      last_value = value;
    }
    for (std::size_t i = 0; i < intervals_.size(); ++i) index_.add(intervals_[i].validity, i);
  }

  [[nodiscard]] const ChosenTag& chosen() const { return chosen_; }
  [[nodiscard]] bool is_empty() const { return intervals_.empty(); }

  /// Cuts the range where the payload changes. The hash is empty where there is none.
  [[nodiscard]] std::vector<Interval> within(const io::Validity& range) const {
    std::vector<Interval> found;
    for (const auto& [validity, i] : index_.pieces(range)) found.push_back({validity, i ? intervals_[*i].hash : ""});
    return found;
  }

  [[nodiscard]] Table read(const std::string& hash) const {
    return chosen_.database->payload(chosen_.tag.name, hash, *record_.type);
  }

  /// A table of several records changes with any of them, and then needs the others' payloads again.
  std::shared_ptr<const Table> read_and_keep(const std::string& hash) {
    if (hash != kept_hash_) std::tie(kept_, kept_hash_) = std::pair(std::make_shared<const Table>(read(hash)), hash);
    return kept_;
  }

 private:
  const DatabaseRecord& record_;
  ChosenTag chosen_;
  std::vector<Interval> intervals_;
  io::ValidityIndex index_;
  std::string kept_hash_;
  std::shared_ptr<const Table> kept_;
};

/// Events that have the same payload in each of a route's records.
struct Combination {
  io::Validity validity;
  std::vector<std::string> hashes;  ///< By record. One is empty where the record has no payload.
};

/// Makes the entries of one table. They share it, and call it when they are loaded.
class RouteReader : public std::enable_shared_from_this<RouteReader> {
 public:
  RouteReader(const TableSpec& table, const DatabaseRoute& route, const ChosenTags& tags, const TableRequest& request,
              io::TimeRange times)
      : table_(table), route_(route), request_(request) {
    for (const DatabaseRecord& record : route.records) {
      const auto chosen = tags.find(record.name);
      records_.push_back(chosen == tags.end()
                             ? nullptr
                             : std::make_unique<RecordReader>(record, chosen->second, request.range, times));
    }
  }

  [[nodiscard]] bool lacks(std::size_t record) const { return !records_[record] || records_[record]->is_empty(); }

  void add_entries() {
    // Without this, an event that the tag does not cover would quietly get a built-in rule.
    request_.conditions.patch(table_.name, request_.range, [&](const io::ConditionsEntry* earlier) {
      if (earlier != nullptr && !earlier->builtin) return std::vector<io::ConditionsEntry>();
      std::vector gap{earlier != nullptr ? *earlier : builtin_entry(table_)};
      gap.front().source = "built-in, where " + main().chosen().tag.name + " has no payload";
      gap.front().is_gap = true;
      return gap;
    });
    std::vector<io::Validity> covered;
    for (const Combination& combination : combinations()) {
      if (route_.is_usable != nullptr && !route_.is_usable(main().read(combination.hashes.front()))) continue;
      request_.conditions.add(entry_of(combination));
      covered.push_back(combination.validity);
    }
    for (const std::string& name : route_.resets) reset(table_spec(name), covered);
  }

 private:
  [[nodiscard]] const RecordReader& main() const { return *records_.front(); }

  void reset(const TableSpec& table, const std::vector<io::Validity>& ranges) const {
    for (const io::Validity& range : ranges) {
      request_.conditions.patch(table.name, range, [&](const io::ConditionsEntry* earlier) {
        return earlier != nullptr && earlier->builtin && !earlier->is_gap ? std::vector<io::ConditionsEntry>()
                                                                          : std::vector{builtin_entry(table)};
      });
    }
  }

  [[nodiscard]] std::vector<Combination> combinations() const {
    std::vector<Combination> found{{request_.range, {}}};
    for (const auto& record : records_) {
      for (const Combination& coarse : std::exchange(found, {})) {
        for (const Interval& piece :
             record ? record->within(coarse.validity) : std::vector<Interval>{{coarse.validity, ""}}) {
          if (piece.hash.empty() && coarse.hashes.empty()) continue;
          found.push_back({piece.validity, coarse.hashes});
          found.back().hashes.push_back(piece.hash);
        }
      }
    }
    return found;
  }

  io::ConditionsEntry entry_of(const Combination& combination) {
    io::DatabaseOrigin origin;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (combination.hashes[i].empty()) continue;
      const ChosenTag& chosen = records_[i]->chosen();
      origin.tag += (i == 0 ? "" : ",") + chosen.tag.name;
      origin.hash += (i == 0 ? "" : ",") + combination.hashes[i];
      if (origin.global_tag.empty()) origin.global_tag = chosen.global_tag;
    }
    const std::string file = main().chosen().database->path().string();
    const std::string place = fmt::format("{}: tag {}, payload {}", file, origin.tag, origin.hash);
    const auto load = [self = shared_from_this(), hashes = combination.hashes, place] {
      return self->make(hashes, place);
    };
    return {table_.name, combination.validity, file, false, load, place, origin};
  }

  Table make(const std::vector<std::string>& hashes, const std::string& place) {
    const auto warn = [&](const std::string& text) {
      if (!std::exchange(has_warned_, true))
        request_.warn(fmt::format("{}: {}. Later payloads of this tag get no such notice", place, text));
    };
    Payloads payloads{{}, request_, warn};
    for (std::size_t i = 0; i < records_.size(); ++i) {
      payloads.of_records.push_back(hashes[i].empty() ? nullptr
                                    : records_.size() > 1
                                        ? records_[i]->read_and_keep(hashes[i])
                                        : std::make_shared<const Table>(records_[i]->read(hashes[i])));
    }
    try {
      return route_.make(payloads);
    } catch (const InputError& error) {
      const std::string record = records_.size() == 1 ? route_.records.front().name : "RECORD";
      throw InputError(
          place, fmt::format("{0}. Name another tag with --tag {1}=TAG, or leave the record out with --tag {1}=-{2}",
                             error.what(), record, table_.read ? " and give " + table_.flag.name : ""));
    }
  }

  const TableSpec& table_;
  const DatabaseRoute& route_;
  const TableRequest& request_;
  std::vector<std::unique_ptr<RecordReader>> records_;  ///< Null for a record that the tags lack.
  bool has_warned_ = false;
};

bool is_named(const ChosenTags& tags, const std::string& record) {
  return tags.contains(record) && tags.at(record).global_tag.empty();
}

const DatabaseRoute* route_for(const TableSpec& table, const ChosenTags& tags) {
  const DatabaseRoute* first = nullptr;
  for (const DatabaseRoute& route : table.routes) {
    const std::string& record = route.records.front().name;
    if (is_named(tags, record)) return &route;
    if (first == nullptr && tags.contains(record) && !tags.contains(route.yields_to)) first = &route;
  }
  return first;
}

/// A tag that the user named must not be ignored.
void expect_all_used(const ChosenTags& tags) {
  std::map<std::string, std::string> main_records;
  std::set<std::string> used;
  for (const TableSpec& table : all_tables()) {
    for (const DatabaseRoute& route : table.routes) {
      for (const DatabaseRecord& record : route.records) {
        main_records.emplace(record.name, route.records.front().name);
        if (&route == route_for(table, tags)) used.insert(record.name);
      }
    }
  }
  for (const auto& [record, chosen] : tags) {
    if (!is_named(tags, record) || used.contains(record)) continue;
    const auto known = main_records.find(record);
    const std::string cause = known == main_records.end() ? fmt::format("fedreco does not use that record. It uses {}",
                                                                        fmt::join(std::views::keys(main_records), ", "))
                              : known->second == record   ? "another --tag gives the same table"
                                                          : "it is used only together with " + known->second;
    throw InputError(fmt::format("--tag {}={}: {}", record, chosen.tag.name, cause));
  }
}

io::TimeRange times_of_request(const ChosenTags& tags, const TableRequest& request) {
  const auto is_by_time = [](const auto& item) { return item.second.is_by_time(); };
  if (request.range == io::Validity{} || std::ranges::none_of(tags, is_by_time)) return {};
  io::TimeRange times;
  if (const auto info = tags.find(io::conddb::run_info_record); info != tags.end()) {
    expect_type(info->second, info->first, io::conddb::run_info_type());
    times = times_of_runs(info->second, request.range);
  }
  if (times.is_any())
    request.warn("no RunInfoRcd gives the times of these runs, so a tag that goes by time gives all its payloads");
  return times;
}

}  // namespace

std::vector<MissingRecord> add_database_tables(const io::conddb::Selection& selection, const TableRequest& request) {
  const ChosenTags tags = choose_tags(selection);
  expect_all_used(tags);
  const io::TimeRange times = times_of_request(tags, request);
  std::vector<MissingRecord> missing;
  bool has_any = false;
  for (const TableSpec& table : all_tables()) {
    const DatabaseRoute* route = route_for(table, tags);
    if (route == nullptr) {
      // An alternative to another table is not missed.
      if (!table.routes.empty() && table.routes.back().yields_to.empty())
        missing.push_back({table.name, table.routes.front().records.front().name, ""});
      continue;
    }
    const auto reader = std::make_shared<RouteReader>(table, *route, tags, request, times);
    reader->add_entries();
    has_any = has_any || !reader->lacks(0);
    for (std::size_t i = 0; i < route->records.size(); ++i) {
      const DatabaseRecord& record = route->records[i];
      if (!reader->lacks(i)) continue;
      if (is_named(tags, record.name)) {
        const ChosenTag& chosen = tags.at(record.name);
        throw InputError(
            chosen.database->path(),
            fmt::format(
                "tag {} has no payload for the runs {}. Correct --runs: 'fedreco inspect' lists the tag's intervals",
                chosen.tag.name, request.range.text()));
      }
      missing.push_back({table.name, record.name, record.if_missing});
    }
  }
  if (!has_any) {
    throw InputError(selection.files.back(), fmt::format("the global tag gives no table of fedreco for the runs {}. "
                                                         "'fedreco inspect' lists its records and their intervals",
                                                         request.range.text()));
  }
  return missing;
}

}  // namespace fedreco
