#include "commands/row_matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fedreco::io {
namespace {

using Names = std::vector<std::string>;

/// Error records, fragments and the simulation's truth have no key in the catalogue.
Names key_columns(const std::string& collection, const RowsInBoth& rows) {
  const CollectionSpec* spec = find_collection(collection);
  if (spec != nullptr && !spec->key.empty()) return spec->key;
  if (collection.ends_with("/errors")) return {"fed", "type", "detid", "word"};
  if (collection.ends_with("/fragments")) return {"fed"};
  return rows.find("detid") ? Names{"detid"} : Names{};
}

/// Returns the places of those named columns that both files have. A later release may have added to a key.
std::vector<std::size_t> places_of(const Names& names, const RowsInBoth& rows) {
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    if (const auto place = rows.find(name)) places.push_back(*place);
  }
  return places;
}

/// For each key that is a row number of another collection, `through` translates those of the first file.
Matches by_key(const RowsInBoth& rows, const std::vector<std::size_t>& places, std::size_t items,
               const std::vector<const Matches*>& through) {
  const auto key = [&](const std::vector<ColumnBytes>& columns, std::size_t row, bool is_first) {
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < places.size(); ++i) {
      const std::size_t place = places[i];
      const Matches* translation = is_first ? through[i] : nullptr;
      for (std::size_t item = 0; item < std::min(columns[place].info.width, items); ++item) {
        const std::int64_t value = Value::in(columns[place], row, item).integer();
        values.push_back(translation != nullptr ? translated(value, *translation) : value);
      }
    }
    return values;
  };
  std::map<std::vector<std::int64_t>, std::vector<std::int64_t>> waiting;
  for (std::size_t row = rows.count_b; row-- > 0;)
    waiting[key(rows.b, row, false)].push_back(static_cast<std::int64_t>(row));
  Matches matches(rows.count_a, unmatched);
  for (std::size_t row = 0; row < rows.count_a; ++row) {
    const auto found = waiting.find(key(rows.a, row, true));
    if (found == waiting.end() || found->second.empty()) continue;
    matches[row] = found->second.back();
    found->second.pop_back();
  }
  return matches;
}

Matches by_nearest(const RowsInBoth& rows, std::size_t place, double max_distance) {
  std::multimap<double, std::int64_t> waiting;
  for (std::size_t row = 0; row < rows.count_b; ++row) {
    if (const double value = Value::in(rows.b[place], row).real(); !std::isnan(value)) waiting.emplace(value, row);
  }
  Matches matches(rows.count_a, unmatched);
  for (std::size_t row = 0; row < rows.count_a && !waiting.empty(); ++row) {
    const double value = Value::in(rows.a[place], row).real();
    auto nearest = waiting.lower_bound(value);
    if (nearest == waiting.end() ||
        (nearest != waiting.begin() && value - std::prev(nearest)->first < nearest->first - value))
      --nearest;
    if (std::abs(nearest->first - value) <= max_distance) matches[row] = waiting.extract(nearest).mapped();
  }
  return matches;
}

/// Pairs the rows that have the same place within owners that are paired.
std::optional<Matches> by_owner(const RowsInBoth& rows, const CollectionSpec::Owner& owner, const RowsInBoth& owners,
                                const Matches& of_owners) {
  const std::vector<std::size_t> places = places_of({owner.first_column, owner.count_column}, owners);
  if (places.size() < 2) return std::nullopt;
  const auto range = [&](const std::vector<ColumnBytes>& columns, std::size_t row, std::size_t limit) {
    const auto first = std::min<std::size_t>(Value::in(columns[places[0]], row).integer(), limit);
    return std::pair{first, std::min<std::size_t>(Value::in(columns[places[1]], row).integer(), limit - first)};
  };
  Matches matches(rows.count_a, unmatched);
  for (std::size_t row = 0; row < of_owners.size(); ++row) {
    if (of_owners[row] == unmatched) continue;
    const auto [first_a, count_a] = range(owners.a, row, rows.count_a);
    const auto [first_b, count_b] = range(owners.b, of_owners[row], rows.count_b);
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
  const auto add = [&](const CollectionSpec& spec) {
    const RowsInBoth& rows = collections.at(spec.name);
    matches_[spec.name] = rows.is_same(tolerance) ? by_position(rows.count_a) : match(spec, rows);
  };
  // The catalogue lists a collection after those that identify its rows.
  for (const CollectionSpec& spec : all_collections()) {
    if (collections.contains(spec.name)) add(spec);
  }
  for (const auto& [name, rows] : collections) {
    if (!matches_.contains(name)) add({.name = name});
  }
}

const Matches* EventMatching::matched(const std::string& collection) const {
  const auto found = matches_.find(collection);
  if (found == matches_.end()) return nullptr;
  const std::optional<Matches>& matches = found->second;
  return matches ? &*matches : nullptr;
}

std::optional<Matches> EventMatching::match(const CollectionSpec& spec, const RowsInBoth& rows) const {
  if (const Matches* same = matched(spec.same_rows_as)) {
    if (same->size() == rows.count_a && collections_.at(spec.same_rows_as).count_b == rows.count_b) return *same;
  }
  if (spec.owner) {
    if (const Matches* of_owners = matched(spec.owner->collection)) {
      if (auto matches = by_owner(rows, *spec.owner, collections_.at(spec.owner->collection), *of_owners))
        return matches;
    }
  }
  if (spec.nearest) {
    if (const auto place = rows.find(spec.nearest->column)) return by_nearest(rows, *place, spec.nearest->max_distance);
  }
  if (const auto places = places_of(key_columns(spec.name, rows), rows); !places.empty()) {
    std::vector<const Matches*> through;
    through.reserve(places.size());
    for (const std::size_t place : places) through.push_back(referred_to(spec.name, rows.a[place].info.name));
    return by_key(rows, places, spec.key_items, through);
  }
  return rows.count_a == rows.count_b ? std::optional(by_position(rows.count_a)) : std::nullopt;
}

const Matches* EventMatching::referred_to(const std::string& collection, const std::string& column) const {
  const CollectionSpec* spec = find_collection(collection);
  return spec != nullptr && spec->references.contains(column) ? matched(spec->references.at(column)) : nullptr;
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
