#include "io/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/event_columns.hpp"
#include "io/format.hpp"

namespace fedreco::io {
namespace {

double load_float(Bytes value) { return value.size() == 4 ? load<float>(value, 0) : load<double>(value, 0); }

std::string show(Bytes value, ValueType type) {
  if (type.kind == ValueType::Kind::floating_point) return fmt::format("{:.9g}", load_float(value));
  std::uint64_t bits = 0;
  std::memcpy(&bits, value.data(), value.size());
  if (type.kind == ValueType::Kind::unsigned_integer) return std::to_string(bits);
  const std::size_t unused = 64 - 8 * value.size();
  return std::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
}

struct Mismatch {
  std::size_t count = 0;
  std::size_t first = 0;
  std::string values;

  void note(std::size_t place, const std::string& a, const std::string& b) {
    if (count++ > 0) return;
    first = place;
    values = a + " against " + b;
  }
};

class Comparison {
 public:
  Comparison(h5::File a, h5::File b, double tolerance) : a_(std::move(a)), b_(std::move(b)), tolerance_(tolerance) {}

  std::vector<std::string> of_conditions() {
    for (const std::string& group : common(a_.groups_with_datasets(), b_.groups_with_datasets(), "")) {
      const h5::Attributes in_a = a_.attributes(group);
      const h5::Attributes in_b = b_.attributes(group);
      const auto differs = [&](const char* key) {
        return h5::find_attribute<std::int64_t>(in_a, key) != h5::find_attribute<std::int64_t>(in_b, key);
      };
      if (std::ranges::any_of(std::array{"first_run", "first_lumi", "last_run", "last_lumi"}, differs)) {
        lines_.push_back(group + ": the ranges of validity differ");
      }
      compare_columns(group, [](std::size_t row) { return fmt::format("row {}", row); });
    }
    return lines_;
  }

  std::vector<std::string> of_events() {
    const EventFileReader a(a_);
    const EventFileReader b(b_);
    if (a.events() != b.events()) return {fmt::format("events: {} against {}", a.events(), b.events())};
    for (const std::string& name : common(a.names(), b.names(), "")) {
      if (!same_counts(a, name, b.collection(name))) continue;
      compare_columns(name, [&](std::size_t row) { return place_of(a, a.collection(name), row); });
    }
    return lines_;
  }

 private:
  std::vector<std::string> common(const std::vector<std::string>& a, const std::vector<std::string>& b,
                                  const std::string& prefix) {
    std::set<std::string> all(a.begin(), a.end());
    all.insert(b.begin(), b.end());
    std::vector<std::string> both;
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

  static std::string event_name(const EventFileReader& file, std::size_t index) {
    const daq::EventHeader header = read_headers(file, {index, 1}).front();
    return fmt::format("event {}:{}:{} (index {})", header.run, header.lumi, header.event, index);
  }

  static std::string place_of(const EventFileReader& file, const CollectionReader& collection, std::size_t row) {
    const auto first_row = [&](std::size_t event) {
      return static_cast<std::size_t>(collection.offsets({event, 0})[0]);
    };
    std::size_t event = 0;
    for (std::size_t end = file.events(); end - event > 1;) {
      const std::size_t middle = (event + end) / 2;
      (first_row(middle) <= row ? event : end) = middle;
    }
    return fmt::format("{}, row {}", event_name(file, event), row - first_row(event));
  }

  bool same_counts(const EventFileReader& a, const std::string& name, const CollectionReader& in_b) {
    Mismatch mismatch;
    for_each_piece(a.events(), [&](EventRange range) {
      const auto rows_a = a.collection(name).offsets(range);
      const auto rows_b = in_b.offsets(range);
      for (std::size_t i = 0; i < range.count; ++i) {
        const std::int64_t count_a = rows_a[i + 1] - rows_a[i];
        const std::int64_t count_b = rows_b[i + 1] - rows_b[i];
        if (count_a != count_b) mismatch.note(range.first + i, std::to_string(count_a), std::to_string(count_b));
      }
    });
    if (mismatch.count == 0) return true;
    lines_.push_back(fmt::format("{}: the number of rows differs in {} of {} events, first in {}: {}", name,
                                 mismatch.count, a.events(), event_name(a, mismatch.first), mismatch.values));
    return false;
  }

  [[nodiscard]] bool same_value(Bytes a, Bytes b, ValueType type) const {
    if (std::ranges::equal(a, b)) return true;
    if (type.kind != ValueType::Kind::floating_point || tolerance_ == 0) return false;
    const double x = load_float(a);
    const double y = load_float(b);
    return std::isfinite(x - y) && std::abs(x - y) <= tolerance_ * std::max({1.0, std::abs(x), std::abs(y)});
  }

  [[nodiscard]] Mismatch compare_values(const h5::Dataset& a, const h5::Dataset& b) const {
    const ColumnInfo& info = a.info();
    const std::size_t step = h5::chunk_rows(info);
    Mismatch mismatch;
    for (std::size_t first = 0; first < a.rows(); first += step) {
      std::vector<std::byte> in_a(std::min(step, a.rows() - first) * info.row_bytes());
      std::vector<std::byte> in_b(in_a.size());
      a.read(first, in_a);
      b.read(first, in_b);
      if (std::memcmp(in_a.data(), in_b.data(), in_a.size()) == 0) continue;
      for (std::size_t at = 0; at < in_a.size(); at += info.type.size) {
        const Bytes x = Bytes(in_a).subspan(at, info.type.size);
        const Bytes y = Bytes(in_b).subspan(at, info.type.size);
        if (!same_value(x, y, info.type))
          mismatch.note(first + at / info.row_bytes(), show(x, info.type), show(y, info.type));
      }
    }
    return mismatch;
  }

  template <class Place>
  void compare_columns(const std::string& group, Place place) {
    for (const std::string& name : common(a_.members(group).datasets, b_.members(group).datasets, group + "/")) {
      const h5::Dataset a = a_.open_dataset(group, name);
      const h5::Dataset b = b_.open_dataset(group, name);
      if (a.info().type != b.info().type || a.info().width != b.info().width || a.rows() != b.rows()) {
        lines_.push_back(fmt::format("{}/{}: the types or shapes differ", group, name));
      } else if (const Mismatch found = compare_values(a, b); found.count > 0) {
        lines_.push_back(fmt::format("{}/{}: {} of {} values differ, first in {}: {}", group, name, found.count,
                                     a.rows() * a.info().width, place(found.first), found.values));
      }
    }
  }

  h5::File a_;
  h5::File b_;
  double tolerance_;
  std::vector<std::string> lines_;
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
