#include "io/store/event_file_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/input_error.hpp"

namespace fedreco::io {

CollectionReader::CollectionReader(const h5::File& file, const std::string& name, std::size_t events)
    : path_(file.path()), name_(name), rows_(events) {
  if (name != events_group) {
    offsets_ = file.open_dataset(name, "offsets");
    const ColumnInfo& info = offsets_->info();
    if (offsets_->rows() != events + 1 || info.type != ValueType::of<std::int64_t>() || info.width != 1) {
      fail(fmt::format("its offsets are not {} int64 values, one more than there are events", events + 1));
    }
    rows_ = std::numeric_limits<std::int64_t>::max();
    if (read_checked(*offsets_, 0, 1).front() != 0) fail("its offsets do not start at 0");
    rows_ = static_cast<std::size_t>(read_checked(*offsets_, events, events + 1).front());
  }
  for (const std::string& column : file.members(name).datasets) {
    if (column == "offsets") continue;
    const std::size_t rows = columns_.emplace_back(file.open_dataset(name, column)).rows();
    if (rows != rows_) fail(fmt::format("column {} has {} rows, not {}", column, rows, rows_));
  }
}

const h5::Dataset& CollectionReader::column(const std::string& name, ValueType type) const {
  const auto found = std::ranges::find_if(columns_, [&](const h5::Dataset& data) { return data.info().name == name; });
  if (found == columns_.end()) fail(fmt::format("column {} is missing", name));
  if (found->info().type != type || found->info().width != 1) fail(fmt::format("column {} has the wrong type", name));
  return *found;
}

std::vector<std::int64_t> CollectionReader::read_checked(const h5::Dataset& offsets, std::size_t first,
                                                         std::size_t end) const {
  std::vector<std::int64_t> values(end - first);
  offsets.read(first, std::as_writable_bytes(std::span(values)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] < (i == 0 ? 0 : values[i - 1]) || static_cast<std::size_t>(values[i]) > rows_) {
      fail(fmt::format("offset {} is {}: it runs backwards or past the last row", first + i, values[i]));
    }
  }
  return values;
}

std::vector<std::int64_t> CollectionReader::offsets(EventRange range) const {
  std::vector<std::int64_t> values(range.count + 1);
  if (!offsets_) {
    std::iota(values.begin(), values.end(), static_cast<std::int64_t>(range.first));
    return values;
  }
  // One more offset is read on each side, because a wrong first or last offset shows only against that neighbour.
  const std::size_t before = range.first > 0 ? 1 : 0;
  const std::size_t after = range.end() + 1 < offsets_->rows() ? 1 : 0;
  const std::vector<std::int64_t> wider = read_checked(*offsets_, range.first - before, range.end() + 1 + after);
  std::ranges::copy(std::span(wider).subspan(before, values.size()), values.begin());
  return values;
}

void CollectionReader::fail(const std::string& cause) const {
  throw InputError(path_, fmt::format("{}: {}", name_, cause));
}

EventFileReader::EventFileReader(h5::File file)
    : file_(std::move(file)),
      names_(file_.groups_with_datasets()),
      events_(file_.open_dataset(events_group, "event").rows()) {}

const CollectionReader& EventFileReader::collection(const std::string& name) const {
  if (std::ranges::find(names_, name) == names_.end()) throw InputError(file_.path(), "group " + name + " is missing");
  return opened_.try_emplace(name, file_, name, events_).first->second;
}

}  // namespace fedreco::io
