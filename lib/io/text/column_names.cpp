#include "io/text/column_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"

namespace fedreco::io {

using Need = NamedColumn::Need;

void ColumnNames::see(const TextRow& line) {
  std::vector<std::string> header;
  std::vector<std::optional<std::size_t>> places(columns_.size());
  std::vector<std::size_t> unknown;
  for (const std::string_view field : line.fields) {
    std::string& name = header.emplace_back(lower_case(field));
    std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
    const auto column = std::ranges::find_if(columns_, [&](const NamedColumn& candidate) {
      return !name.empty() && std::ranges::count(split(candidate.names, " "), name) > 0;
    });
    if (column == columns_.end() || places[column - columns_.begin()]) {
      unknown.push_back(header.size() - 1);
    } else {
      places[column - columns_.begin()] = header.size() - 1;
    }
  }
  if (header.size() - unknown.size() < (header.size() == 2 && places.back() ? 1 : 2)) return;
  header_ = std::move(header);
  places_ = std::move(places);
  unknown_ = std::move(unknown);
}

bool ColumnNames::has(std::string_view name) const { return std::ranges::count(header_, name) > 0; }

bool ColumnNames::takes_as_value(std::string_view name) const {
  return unknown_.size() == 1 && header_[unknown_.front()] == name && !missing().empty();
}

std::vector<std::size_t> ColumnNames::missing() const {
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!places_[column] && columns_[column].need <= Need::by_any_name) found.push_back(column);
  }
  return found;
}

bool ColumnNames::fits_length(const TextRow& row) const {
  if (row.size() == size()) return true;
  if (columns_.back().need != Need::trailing_id || !unknown_.empty()) return false;
  return places_.back() ? row.size() == places_.back() && row.size() + 1 == size() : row.size() == size() + 1;
}

std::optional<TextRow> ColumnNames::arranged(const TextRow& row) const {
  if (header_.empty()) return std::nullopt;
  const std::vector<std::size_t> missing = this->missing();
  bool is_usual_order = true;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].need != Need::trailing_id && places_[column].value_or(column) != column)
      is_usual_order = false;
  }
  if (!fits_length(row)) {
    // Other words make it a sentence, unless it has a name for each column.
    if (!unknown_.empty() && (!missing.empty() || unknown_.front() == 0 || is_usual_order)) return std::nullopt;
    // It may name just the first columns.
    if (is_usual_order && row.size() > size() && !missing.empty()) return std::nullopt;
    row.fail(fmt::format("it has {} fields, and the header {}; a column is likely lost", row.size(), size()));
  }
  std::vector<std::optional<std::size_t>> places = places_;
  if (!places.back() && row.size() > size()) places.back() = size();
  const auto takes_any = [&](std::size_t column) { return columns_[column].need == Need::by_any_name; };
  if (missing.size() == unknown_.size() && std::ranges::all_of(missing, takes_any)) {
    for (std::size_t i = 0; i < missing.size(); ++i) places[missing[i]] = unknown_[i];
  } else if (!missing.empty()) {
    if (is_usual_order && unknown_.size() >= missing.size()) return std::nullopt;
    row.fail(fmt::format("the header above it names no column {}; that is likely lost",
                         split(columns_[missing.front()].names, " ").front()));
  }
  TextRow result{row.lines, {}};
  for (const auto& place : places) result.fields.push_back(place && *place < row.size() ? row.fields[*place] : "");
  return result;
}

}  // namespace fedreco::io
