#pragma once

#include <map>

#include "daq/raw_event.hpp"
#include "io/hdf5/hdf5.hpp"

namespace fedreco::io {

inline const std::string events_group = "events";

struct EventRange {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const { return first + count; }
};

/// The events of a file of any format.
class EventList {
 public:
  virtual ~EventList() = default;
  [[nodiscard]] virtual std::size_t events() const = 0;
  [[nodiscard]] virtual std::vector<daq::EventHeader> headers(EventRange range) const = 0;
};

/// One group of a raw or output file: columns of equal length. It has offsets unless it has one row per event.
class CollectionReader {
 public:
  /// Checks the lengths, and the ends of the offsets.
  CollectionReader(const h5::File& file, const std::string& name, std::size_t events);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] bool has_offsets() const { return offsets_.has_value(); }
  /// The columns are sorted by name.
  [[nodiscard]] const std::vector<h5::Dataset>& columns() const { return columns_; }

  /// Throws InputError if the column is missing, has another type, or has several values per row.
  [[nodiscard]] const h5::Dataset& column(const std::string& name, ValueType type) const;

  /// The first row of each event of the range, then the end of the last. The offsets are checked: they never
  /// decrease, and never pass the last row.
  [[nodiscard]] std::vector<std::int64_t> offsets(EventRange range) const;

  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& name, std::size_t first_row, std::size_t end_row) const {
    std::vector<T> values(end_row - first_row);
    column(name, ValueType::of<T>()).read(first_row, std::as_writable_bytes(std::span(values)));
    return values;
  }

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  [[nodiscard]] std::vector<std::int64_t> read_checked(const h5::Dataset& offsets, std::size_t first,
                                                       std::size_t end) const;

  std::filesystem::path path_;
  std::string name_;
  std::size_t rows_ = 0;
  std::optional<h5::Dataset> offsets_;
  std::vector<h5::Dataset> columns_;
};

class EventFileReader : public EventList {
 public:
  explicit EventFileReader(h5::File file);

  [[nodiscard]] const h5::File& file() const { return file_; }
  [[nodiscard]] std::size_t events() const override { return events_; }
  [[nodiscard]] std::vector<daq::EventHeader> headers(EventRange range) const override;
  /// The names of all groups of columns, including "events".
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Throws InputError if the collection is missing.
  [[nodiscard]] const CollectionReader& collection(const std::string& name) const;

 private:
  h5::File file_;
  std::vector<std::string> names_;
  std::size_t events_ = 0;
  mutable std::map<std::string, CollectionReader> opened_;
};

/// Cuts `count` events or rows into ranges whose columns fit in memory, and calls `visit(range)` for each.
template <class Visit>
void for_each_piece(std::size_t count, Visit visit) {
  constexpr std::size_t piece = 1 << 16;
  for (std::size_t first = 0; first < count; first += piece) visit(EventRange{first, std::min(piece, count - first)});
}

}  // namespace fedreco::io
