#include "io/text/column_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"

namespace fedreco::io {
namespace {

using Need = NamedColumn::Need;

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; });
  return plain;
}

}  // namespace

ColumnNames::ColumnNames(std::vector<NamedColumn> columns, std::function<void(Fields&)> rewrite)
    : columns_(std::move(columns)), rewrite_(std::move(rewrite)), places_(columns_.size()) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    for (const std::string_view name : split_fields(columns_[column].names, " "))
      column_by_name_.emplace(plain_name(name), column);
  }
}

void ColumnNames::see(std::string_view line) {
  const std::size_t size_before = size();
  const std::size_t unknown_before = unknown_.size();
  // The separator is the one that reveals the most columns.
  std::size_t most_known = 0;
  for (const std::string_view separators : {",", ";", "\t", "|", " \t"}) {
    Fields fields = split_fields(line, separators);
    if (rewrite_) rewrite_(fields);
    std::vector<std::string> header;
    std::vector<std::optional<std::size_t>> places(columns_.size());
    std::vector<std::size_t> unknown;
    for (std::size_t place = 0; place < fields.size(); ++place) {
      const auto found = column_by_name_.find(header.emplace_back(plain_name(fields[place])));
      if (found == column_by_name_.end() || places[found->second]) {
        unknown.push_back(place);
      } else {
        places[found->second] = place;
      }
    }
    const std::size_t known = header.size() - unknown.size();
    if (known <= most_known) continue;
    if (known == 1 && columns_.size() > 1 && (header.size() != 2 || !places.back())) continue;
    // A remark such as "ieta and iphi are as in CMSSW" must not replace the header above it.
    if (known < size_before - unknown_before && unknown.size() > unknown_before && header.size() != size_before)
      continue;
    most_known = known;
    header_ = std::move(header);
    separators_ = separators;
    places_ = std::move(places);
    unknown_ = std::move(unknown);
  }
}

std::size_t ColumnNames::count(std::string_view name) const { return std::ranges::count(header_, plain_name(name)); }

Fields ColumnNames::fields_of(std::string_view line) const {
  // Blanks need no help from the header, and a row may have commas although its header has blanks.
  if (separators_.size() == 1) {
    if (Fields fields = split_fields(line, separators_); fields.size() == size()) return fields;
  }
  return split_fields(line);
}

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
    // A line with other words is a sentence and not a header, unless it names every column.
    if (!unknown_.empty() && (!missing.empty() || unknown_.front() == 0 || is_usual_order)) return std::nullopt;
    // A header may name only the first columns.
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
    row.fail(fmt::format("the header above it names no column {}; that column is likely lost",
                         split_fields(columns_[missing.front()].names, " ").front()));
  }
  TextRow result{row.lines, {}};
  for (const auto& place : places) result.fields.push_back(place && *place < row.size() ? row.fields[*place] : "");
  return result;
}

}  // namespace fedreco::io
