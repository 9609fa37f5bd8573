#include "commands/row_matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace fedreco::io {
namespace {

using Names = std::vector<std::string_view>;

/// Rows with equal keys are paired in their order.
Names key_columns(const std::string& collection, const RowsInBoth& rows) {
  if (collection == "pixel/digis") return {"module", "row", "col"};
  if (collection == "pixel/clusters") return {"module", "min_row", "min_col"};
  if (collection == "pixel/modules" || collection == "pixel/hits") return {"module"};
  if (collection == "pixel/tracks") return {"hits"};
  if (collection == "hcal/digis") return {"fed", "crate", "slot", "fiber", "channel", "flavour"};
  if (collection.ends_with("/errors")) return {"fed", "type", "detid", "word"};
  if (collection.ends_with("/fragments")) return {"fed"};
  return rows.find("detid") ? Names{"detid"} : Names{};
}

constexpr std::size_t hits_of_identity = 4;
constexpr double vertex_window = 0.05;  // cm

std::vector<std::size_t> places_of(const Names& names, const RowsInBoth& rows) {
  std::vector<std::size_t> places;
  for (const std::string_view name : names) {
    if (const auto place = rows.find(name)) places.push_back(*place);
  }
  return places.size() == names.size() ? places : std::vector<std::size_t>();
}

/// `through` translates the first file's keys, if they are row numbers.
Matches by_key(const RowsInBoth& rows, const std::vector<std::size_t>& places, const Matches* through) {
  const auto key = [&](const std::vector<ColumnBytes>& columns, std::size_t row, const Matches* translation) {
    std::vector<std::int64_t> values;
    for (const std::size_t place : places) {
      for (std::size_t item = 0; item < std::min(columns[place].info.width, hits_of_identity); ++item) {
        const std::int64_t value = Value::in(columns[place], row, item).integer();
        values.push_back(translation != nullptr ? translated(value, *translation) : value);
      }
    }
    return values;
  };
  std::map<std::vector<std::int64_t>, std::vector<std::int64_t>> waiting;
  for (std::size_t row = rows.count_b; row-- > 0;)
    waiting[key(rows.b, row, nullptr)].push_back(static_cast<std::int64_t>(row));
  Matches matches(rows.count_a, unmatched);
  for (std::size_t row = 0; row < rows.count_a; ++row) {
    const auto found = waiting.find(key(rows.a, row, through));
    if (found == waiting.end() || found->second.empty()) continue;
    matches[row] = found->second.back();
    found->second.pop_back();
  }
  return matches;
}

Matches by_nearest(const RowsInBoth& rows, std::size_t place) {
  std::multimap<double, std::int64_t> waiting;
  for (std::size_t row = 0; row < rows.count_b; ++row) {
    if (const double z = Value::in(rows.b[place], row).real(); !std::isnan(z)) waiting.emplace(z, row);
  }
  Matches matches(rows.count_a, unmatched);
  for (std::size_t row = 0; row < rows.count_a && !waiting.empty(); ++row) {
    const double z = Value::in(rows.a[place], row).real();
    auto nearest = waiting.lower_bound(z);
    if (nearest == waiting.end() || (nearest != waiting.begin() && z - std::prev(nearest)->first < nearest->first - z))
      --nearest;
    if (std::abs(nearest->first - z) <= vertex_window) matches[row] = waiting.extract(nearest).mapped();
  }
  return matches;
}

/// A sample is known by its digi and its place there.
std::optional<Matches> by_digi(const RowsInBoth& samples, const RowsInBoth& digis, const Matches& of_digis) {
  const std::vector<std::size_t> places = places_of({"first_sample", "n_samples"}, digis);
  if (places.empty()) return std::nullopt;
  const auto range = [&](const std::vector<ColumnBytes>& columns, std::size_t digi, std::size_t rows) {
    const auto first = std::min<std::size_t>(Value::in(columns[places[0]], digi).integer(), rows);
    return std::pair{first, std::min<std::size_t>(Value::in(columns[places[1]], digi).integer(), rows - first)};
  };
  Matches matches(samples.count_a, unmatched);
  for (std::size_t digi = 0; digi < of_digis.size(); ++digi) {
    if (of_digis[digi] == unmatched) continue;
    const auto [first_a, count_a] = range(digis.a, digi, samples.count_a);
    const auto [first_b, count_b] = range(digis.b, of_digis[digi], samples.count_b);
    const auto own = std::span(matches).subspan(first_a, std::min(count_a, count_b));
    std::iota(own.begin(), own.end(), first_b);
  }
  return matches;
}

Matches by_position(std::size_t count) {
  Matches matches(count);
  std::iota(matches.begin(), matches.end(), 0);
  return matches;
}

}  // namespace

std::optional<std::size_t> RowsInBoth::find(std::string_view column) const {
  const auto found = std::ranges::find_if(a, [&](const ColumnBytes& view) { return view.info.name == column; });
  return found == a.end() ? std::nullopt : std::optional<std::size_t>(found - a.begin());
}

bool RowsInBoth::is_same(double tolerance) const {
  if (count_a != count_b) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i].bytes.empty() || std::memcmp(a[i].bytes.data(), b[i].bytes.data(), a[i].bytes.size()) == 0) continue;
    for (std::size_t item = 0; item < count_a * a[i].info.width; ++item) {
      if (!Value::in(a[i], 0, item).is_same_as(Value::in(b[i], 0, item), tolerance)) return false;
    }
  }
  return true;
}

EventMatching::EventMatching(const std::map<std::string, RowsInBoth>& collections, double tolerance)
    : collections_(collections) {
  // By name, digis come before samples, and clusters before hits before tracks.
  for (const auto& [name, rows] : collections)
    matches_[name] = rows.is_same(tolerance) ? by_position(rows.count_a) : match(name, rows);
}

const Matches* EventMatching::matched(const std::string& collection) const {
  const auto found = matches_.find(collection);
  if (found == matches_.end()) return nullptr;
  const std::optional<Matches>& matches = found->second;
  return matches ? &*matches : nullptr;
}

std::optional<Matches> EventMatching::match(const std::string& name, const RowsInBoth& rows) const {
  if (const Matches* clusters = matched("pixel/clusters"); name == "pixel/hits" && clusters != nullptr) {
    if (clusters->size() == rows.count_a && collections_.at("pixel/clusters").count_b == rows.count_b) return *clusters;
  }
  if (const Matches* digis = matched("hcal/digis"); name == "hcal/samples" && digis != nullptr)
    return by_digi(rows, collections_.at("hcal/digis"), *digis);
  if (const auto z = rows.find("z"); name == "pixel/vertices" && z) return by_nearest(rows, *z);
  if (const auto places = places_of(key_columns(name, rows), rows); !places.empty())
    return by_key(rows, places, referred_to(name, rows.a[places.front()].info.name));
  return rows.count_a == rows.count_b ? std::optional(by_position(rows.count_a)) : std::nullopt;
}

const Matches* EventMatching::referred_to(const std::string& collection, const std::string& column) const {
  static const std::map<std::string, std::string> targets{{"pixel/digis/cluster", "pixel/clusters"},
                                                          {"pixel/modules/first_cluster", "pixel/clusters"},
                                                          {"pixel/tracks/hits", "pixel/hits"},
                                                          {"pixel/tracks/vertex", "pixel/vertices"},
                                                          {"hcal/digis/first_sample", "hcal/samples"}};
  const auto target = targets.find(collection + "/" + column);
  return target == targets.end() ? nullptr : matched(target->second);
}

std::int64_t translated(std::int64_t row, const Matches& matches) {
  return row >= 0 && row < std::ssize(matches) ? matches[row] : row;
}

std::string identity_text(const std::string& collection, const RowsInBoth& rows, bool is_of_a, std::size_t row) {
  std::vector<std::string> parts;
  for (const std::size_t place : places_of(key_columns(collection, rows), rows)) {
    const ColumnBytes& column = (is_of_a ? rows.a : rows.b)[place];
    if (column.info.width == 1) parts.push_back(column.info.name + " " + Value::in(column, row).text());
  }
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

}  // namespace fedreco::io
