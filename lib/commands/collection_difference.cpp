#include "commands/collection_difference.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fedreco::io {

void CollectionDifference::add(const RowsInBoth& rows, const EventMatching& matching, const EventName& event) {
  if (rows.count_a != rows.count_b)
    other_counts_.add([&] { return fmt::format("{}: {} against {}", event(), rows.count_a, rows.count_b); });
  const std::optional<Matches>& matches = matching.of(name_);
  if (!matches) return;

  const auto add_lone = [&](bool is_of_a, std::size_t row) {
    (is_of_a ? only_in_a_ : only_in_b_).add([&] {
      return fmt::format("{}, row {}{}", event(), row, identity_text(name_, rows, is_of_a, row));
    });
  };
  std::vector<bool> is_taken(rows.count_b);
  Matches partners;
  for (std::size_t row = 0; row < rows.count_a; ++row) {
    if ((*matches)[row] == unmatched) {
      add_lone(true, row);
    } else {
      is_taken[partners.emplace_back((*matches)[row])] = true;
    }
  }
  for (std::size_t row = 0; row < rows.count_b; ++row) {
    if (!is_taken[row]) add_lone(false, row);
  }
  if (!std::ranges::is_sorted(partners)) other_orders_.add(event);
  matched_ += partners.size();
  add_values(rows, *matches, matching, event);
}

void CollectionDifference::add_values(const RowsInBoth& rows, const Matches& matches, const EventMatching& matching,
                                      const EventName& event) {
  std::vector<bool> is_changed(rows.count_a);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Matches* target = matching.referred_to(name_, columns_[i].name);
    for (std::size_t row = 0; row < rows.count_a; ++row) {
      for (std::size_t item = 0; matches[row] != unmatched && item < columns_[i].width; ++item) {
        const Value a = Value::in(rows.a[i], row, item);
        const Value b = Value::in(rows.b[i], matches[row], item);
        if (target != nullptr ? translated(a.integer(), *target) == b.integer() : a.is_same_as(b, tolerance_)) continue;
        is_changed[row] = true;
        differences_[i].add(
            a, b, [&] { return fmt::format("{}, row {}{}", event(), row, identity_text(name_, rows, true, row)); });
      }
    }
  }
  changed_ += std::count(is_changed.begin(), is_changed.end(), true);
}

std::vector<std::string> CollectionDifference::lines(std::size_t events, const std::string& file_a,
                                                     const std::string& file_b) const {
  std::vector<std::string> found;
  const auto say = [&](const Occurrences& some, const std::string& what) {
    if (some.count > 0) found.push_back(fmt::format("{}: {}, first in {}", name_, what, some.first));
  };
  say(other_counts_, fmt::format("the number of rows differs in {} of {} events", other_counts_.count, events));
  say(only_in_a_, fmt::format("{} rows are only in {}", only_in_a_.count, file_a));
  say(only_in_b_, fmt::format("{} rows are only in {}", only_in_b_.count, file_b));
  say(other_orders_, fmt::format("the order of the rows differs in {} events", other_orders_.count));
  if (changed_ > 0) found.push_back(fmt::format("{}: {} of the {} rows in both differ", name_, changed_, matched_));
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const ColumnInfo& column = columns_[i];
    if (differences_[i].values == 0) continue;
    found.push_back(
        fmt::format("{}/{}: {}", name_, column.name, differences_[i].text(matched_ * column.width, column.unit)));
  }
  return found;
}

}  // namespace fedreco::io
