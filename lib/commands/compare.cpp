#include "commands/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "commands/collection_difference.hpp"
#include "io/store/conditions_file.hpp"
#include "io/store/event_columns.hpp"
#include "io/store/format.hpp"

namespace fedreco::io {
namespace {

using Names = std::vector<std::string>;

/// Consecutive events that both files have.
struct CommonEvents {
  std::size_t first_a;
  std::size_t first_b;
  std::size_t count;
};

std::string event_name(const EventFileReader& file, std::size_t index) {
  const daq::EventHeader header = file.headers({index, 1}).front();
  return fmt::format("event {}:{}:{} (index {})", header.run, header.lumi, header.event, index);
}

using EventKey = std::array<std::uint64_t, 3>;

std::vector<EventKey> keys_of(const EventFileReader& file, EventRange range) {
  const CollectionReader& events = file.collection(events_group);
  const auto runs = events.read<std::uint32_t>("run", range.first, range.end());
  const auto lumis = events.read<std::uint32_t>("lumi", range.first, range.end());
  const auto numbers = events.read<std::uint64_t>("event", range.first, range.end());
  std::vector<EventKey> keys;
  for (std::size_t i = 0; i < range.count; ++i) keys.push_back({runs[i], lumis[i], numbers[i]});
  return keys;
}

/// The chosen columns of a collection, read for a range of events.
class LoadedRows {
 public:
  LoadedRows(const CollectionReader& collection, const Names& columns, EventRange events)
      : offsets_(collection.offsets(events)) {
    const auto rows = static_cast<std::size_t>(offsets_.back() - offsets_.front());
    for (const h5::Dataset& column : collection.columns()) {
      if (std::ranges::count(columns, column.info().name) == 0) continue;
      if (rows > column_bytes_limit / column.info().row_bytes())
        collection.fail(fmt::format("the event at index {} has more rows than any real event", events.first));
      Table::Column& loaded =
          columns_.emplace_back(column.info(), std::vector<std::byte>(rows * column.info().row_bytes()));
      column.read(offsets_.front(), loaded.bytes);
    }
  }

  /// Points `views` at the rows of one event, and returns the number of rows.
  std::size_t view(std::size_t event, std::vector<ColumnBytes>& views) const {
    const auto count = static_cast<std::size_t>(offsets_[event + 1] - offsets_[event]);
    views.resize(columns_.size());
    for (std::size_t i = 0; i < views.size(); ++i) {
      const auto& [info, bytes] = columns_[i];
      views[i].info = info;
      views[i].bytes =
          Bytes(bytes).subspan((offsets_[event] - offsets_[0]) * info.row_bytes(), count * info.row_bytes());
    }
    return count;
  }

 private:
  static constexpr std::size_t column_bytes_limit = std::size_t{1} << 30U;

  std::vector<std::int64_t> offsets_;
  std::vector<Table::Column> columns_;
};

class Comparison {
 public:
  Comparison(h5::File a, h5::File b, double tolerance) : a_(std::move(a)), b_(std::move(b)), tolerance_(tolerance) {}

  Names of_conditions() {
    for (const std::string& group : common(a_.groups_with_datasets(), b_.groups_with_datasets(), "")) {
      const h5::Attributes in_a = a_.attributes(group);
      const h5::Attributes in_b = b_.attributes(group);
      const Validity any;
      bool differs = false;
      const auto compare = [&](const char* key, std::uint64_t /*number*/) {
        differs |= h5::find_attribute<std::int64_t>(in_a, key) != h5::find_attribute<std::int64_t>(in_b, key);
      };
      for_each_end(any, compare);
      for_each_time(any, compare);
      if (differs) lines_.push_back(group + ": the ranges of validity differ");
      for (const ColumnInfo& column : common_columns(group, true)) compare_whole(group, column);
    }
    return lines_;
  }

  Names of_events() {
    const EventFileReader a(a_);
    const EventFileReader b(b_);
    const std::vector<CommonEvents> ranges = pair_events(a, b);
    for (const std::string& name : common(a.names(), b.names(), "")) {
      const std::vector<ColumnInfo> columns = common_columns(name, false);
      columns_[name] = members_of<std::string>(columns, &ColumnInfo::name);
      differences_.try_emplace(name, name, columns, tolerance_);
    }
    std::size_t events = 0;
    for (CommonEvents rest : ranges) {
      events += rest.count;
      while (rest.count > 0) {
        const std::size_t count =
            std::min(events_that_fit(a, {rest.first_a, rest.count}), events_that_fit(b, {rest.first_b, rest.count}));
        compare_events(a, b, {rest.first_a, rest.first_b, count});
        rest = {rest.first_a + count, rest.first_b + count, rest.count - count};
      }
    }
    for (const auto& [name, difference] : differences_)
      std::ranges::move(difference.lines(events, a_.path(), b_.path()), std::back_inserter(lines_));
    return lines_;
  }

 private:
  Names common(const Names& a, const Names& b, const std::string& prefix) {
    std::set<std::string> all(a.begin(), a.end());
    all.insert(b.begin(), b.end());
    Names both;
    for (const std::string& name : all) {
      const bool in_a = std::ranges::count(a, name) > 0;
      if (in_a && std::ranges::count(b, name) > 0) {
        both.push_back(name);
      } else {
        lines_.push_back(fmt::format("{}{}: only in {}", prefix, name, (in_a ? a_ : b_).path().string()));
      }
    }
    return both;
  }

  std::vector<ColumnInfo> common_columns(const std::string& group, bool with_same_rows) {
    std::vector<ColumnInfo> columns;
    for (const std::string& name : common(a_.members(group).datasets, b_.members(group).datasets, group + "/")) {
      const h5::Dataset a = a_.open_dataset(group, name);
      const h5::Dataset b = b_.open_dataset(group, name);
      if (a.info().type != b.info().type || a.info().width != b.info().width ||
          (with_same_rows && a.rows() != b.rows())) {
        lines_.push_back(fmt::format("{}/{}: the types or shapes differ", group, name));
      } else if (name != "offsets") {
        columns.push_back(a.info());
      }
    }
    return columns;
  }

  void compare_whole(const std::string& group, const ColumnInfo& info) {
    const h5::Dataset a = a_.open_dataset(group, info.name);
    const h5::Dataset b = b_.open_dataset(group, info.name);
    const std::size_t step = h5::chunk_rows(info);
    ColumnDifference difference;
    for (std::size_t first = 0; first < a.rows(); first += step) {
      std::vector<std::byte> in_a(std::min(step, a.rows() - first) * info.row_bytes());
      std::vector<std::byte> in_b(in_a.size());
      a.read(first, in_a);
      b.read(first, in_b);
      if (std::memcmp(in_a.data(), in_b.data(), in_a.size()) == 0) continue;
      for (std::size_t at = 0; at < in_a.size(); at += info.type.size) {
        const Value x{Bytes(in_a).subspan(at, info.type.size), info.type};
        const Value y{Bytes(in_b).subspan(at, info.type.size), info.type};
        if (!x.is_same_as(y, tolerance_))
          difference.add(x, y, [&] { return fmt::format("row {}", first + at / info.row_bytes()); });
      }
    }
    if (difference.values > 0)
      lines_.push_back(fmt::format("{}/{}: {}", group, info.name, difference.text(a.rows() * info.width, info.unit)));
  }

  /// Pairs events by run, lumi section and event number. If the files have equally many events but no id in common,
  /// the events are paired in their order.
  std::vector<CommonEvents> pair_events(const EventFileReader& a, const EventFileReader& b) {
    bool is_same = a.events() == b.events();
    for_each_piece(a.events(), [&](EventRange range) { is_same = is_same && keys_of(a, range) == keys_of(b, range); });
    if (is_same) return {{0, 0, a.events()}};

    std::multimap<EventKey, std::size_t> waiting;
    for_each_piece(b.events(), [&](EventRange range) {
      for (const EventKey& key : keys_of(b, range)) waiting.emplace(key, waiting.size());
    });
    std::vector<CommonEvents> ranges;
    Occurrences only_in_a;
    for_each_piece(a.events(), [&](EventRange range) {
      for (std::size_t index = range.first; const EventKey& key : keys_of(a, range)) {
        const auto found = waiting.lower_bound(key);
        if (found == waiting.end() || found->first != key) {
          only_in_a.add([&] { return event_name(a, index); });
        } else {
          extend(ranges, index, waiting.extract(found).mapped());
        }
        ++index;
      }
    });
    if (ranges.empty() && a.events() == b.events()) return {{0, 0, a.events()}};

    if (a.events() != b.events()) lines_.push_back(fmt::format("events: {} against {}", a.events(), b.events()));
    const auto say_lone = [&](std::size_t count, const h5::File& file, const std::string& first) {
      lines_.push_back(fmt::format("events: {} are only in {}, first {}", count, file.path().string(), first));
    };
    if (only_in_a.count > 0) say_lone(only_in_a.count, a_, only_in_a.first);
    const auto first_left = std::ranges::min_element(waiting, {}, [](const auto& entry) { return entry.second; });
    if (!waiting.empty()) say_lone(waiting.size(), b_, event_name(b, first_left->second));
    if (!std::ranges::is_sorted(ranges, {}, &CommonEvents::first_b)) lines_.emplace_back("events: their order differs");
    return ranges;
  }

  static void extend(std::vector<CommonEvents>& ranges, std::size_t in_a, std::size_t in_b) {
    const auto follows = [&](const CommonEvents& last) {
      return last.first_a + last.count == in_a && last.first_b + last.count == in_b;
    };
    if (ranges.empty() || !follows(ranges.back())) ranges.push_back({in_a, in_b, 0});
    ++ranges.back().count;
  }

  [[nodiscard]] std::size_t events_that_fit(const EventFileReader& file, EventRange events) const {
    constexpr std::int64_t most_rows = 1 << 20;
    events.count = std::min<std::size_t>(events.count, 4096);
    for (const auto& [name, columns] : columns_) {
      const std::vector<std::int64_t> offsets = file.collection(name).offsets(events);
      events.count = std::upper_bound(offsets.begin() + 2, offsets.end(), offsets[0] + most_rows) - offsets.begin() - 1;
    }
    return events.count;
  }

  void compare_events(const EventFileReader& a, const EventFileReader& b, CommonEvents events) {
    std::deque<LoadedRows> in_a;
    std::deque<LoadedRows> in_b;
    std::map<std::string, RowsInBoth> collections;
    for (const auto& [name, columns] : columns_) {
      in_a.emplace_back(a.collection(name), columns, EventRange{events.first_a, events.count});
      in_b.emplace_back(b.collection(name), columns, EventRange{events.first_b, events.count});
      collections.try_emplace(name);
    }
    for (std::size_t event = 0; event < events.count; ++event) {
      bool is_same = true;
      for (std::size_t i = 0; auto& [name, rows] : collections) {
        rows.count_a = in_a[i].view(event, rows.a);
        rows.count_b = in_b[i++].view(event, rows.b);
        is_same = is_same && rows.is_same(tolerance_);
      }
      const auto matching = is_same ? std::nullopt : std::make_optional<EventMatching>(collections, tolerance_);
      for (const auto& [name, rows] : collections) {
        if (!matching) differences_.at(name).add_equal(rows.count_a);
        if (matching) differences_.at(name).add(rows, *matching, [&] { return event_name(a, events.first_a + event); });
      }
    }
  }

  h5::File a_;
  h5::File b_;
  double tolerance_;
  Names lines_;
  std::map<std::string, Names> columns_;
  std::map<std::string, CollectionDifference> differences_;
};

}  // namespace

std::vector<std::string> compare_files(const std::filesystem::path& first, const std::filesystem::path& second,
                                       double tolerance) {
  const h5::File a = h5::File::open(first);
  const h5::File b = h5::File::open(second);
  const Format format = format_of(a);
  expect_format(b, format);
  Comparison comparison(a, b, tolerance);
  return format == conditions_format ? comparison.of_conditions() : comparison.of_events();
}

}  // namespace fedreco::io
