#pragma once

#include <functional>

#include "commands/row_matching.hpp"

namespace fedreco::io {

/// Counts one kind of difference, and remembers where it occurs first.
struct Occurrences {
  std::size_t count = 0;
  std::string first;

  template <class Place>
  void add(const Place& place) {
    if (count++ == 0) first = place();
  }
};

/// How one collection differs between two files, summed event by event.
class CollectionDifference {
 public:
  using EventName = std::function<std::string()>;

  CollectionDifference(std::string name, std::vector<ColumnInfo> columns, double tolerance)
      : name_(std::move(name)), columns_(std::move(columns)), differences_(columns_.size()), tolerance_(tolerance) {}

  void add_equal(std::size_t rows) { matched_ += rows; }
  void add(const RowsInBoth& rows, const EventMatching& matching, const EventName& event);

  /// Returns the lines of the report, which are none if the collection is the same in both files.
  [[nodiscard]] std::vector<std::string> lines(std::size_t events, const std::string& file_a,
                                               const std::string& file_b) const;

 private:
  void add_values(const RowsInBoth& rows, const Matches& matches, const EventMatching& matching,
                  const EventName& event);

  std::string name_;
  std::vector<ColumnInfo> columns_;
  std::vector<ColumnDifference> differences_;
  double tolerance_;
  std::size_t matched_ = 0;
  std::size_t changed_ = 0;
  Occurrences other_counts_;
  Occurrences other_orders_;
  Occurrences only_in_a_;
  Occurrences only_in_b_;
};

}  // namespace fedreco::io
