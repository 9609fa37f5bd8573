#include "engine/skim.hpp"

#include <limits>
#include <map>

#include "core/algorithms/scan.hpp"

namespace fedreco {
namespace {

using Flags = DeviceView<std::uint8_t>;
using RowOffsets = DeviceView<const std::int64_t>;
using Relation = Criterion::Relation;
using Summary = Criterion::Summary;

/// An event's rows are dealt in turn to this many threads. The number is the same on every back end, so that a sum is
/// always added up in the same order.
constexpr int strands = 32;

/// A column of any type.
struct Numbers {
  DeviceView<const std::byte> bytes;
  ValueType type;

  KOKKOS_FUNCTION double operator()(std::size_t row) const {
    if (type.kind == ValueType::Kind::floating_point) return type.size == 4 ? as<float>(row) : as<double>(row);
    if (type.size == 1) return as_integer<std::int8_t>(row);
    if (type.size == 2) return as_integer<std::int16_t>(row);
    return type.size == 4 ? as_integer<std::int32_t>(row) : as_integer<std::int64_t>(row);
  }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION double as(std::size_t row) const {
    return static_cast<double>(*reinterpret_cast<const T*>(span_of(bytes, row * sizeof(T), sizeof(T)).data()));
  }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION double as_integer(std::size_t row) const {
    return type.kind == ValueType::Kind::signed_integer ? as<T>(row) : as<std::make_unsigned_t<T>>(row);
  }
};

struct Comparison {
  Relation relation;
  double value;

  KOKKOS_FUNCTION bool operator()(double x) const {
    switch (relation) {
      case Relation::at_most:
        return x <= value;
      case Relation::at_least:
        return x >= value;
      case Relation::equal:
        return x == value;
      case Relation::unequal:
        return x != value;
      case Relation::less:
        return x < value;
      default:
        return x > value;
    }
  }
};

/// A stored float is compared with the nearest float to the number, so that `== 0.1` holds where 0.1 is shown.
Comparison comparison_of(const Criterion& criterion, ValueType type) {
  const bool is_rounded = criterion.summary != Summary::sum && type == ValueType::of<float>() &&
                          std::abs(criterion.value) <= std::numeric_limits<float>::max();
  return {criterion.relation, is_rounded ? static_cast<float>(criterion.value) : criterion.value};
}

Numbers numbers_of(const Criterion& criterion, const CollectionBytes& collection) {
  if (criterion.summary == Summary::count) return {};
  const ColumnBytes& column = criterion.column_in(collection);
  return {as_view<DeviceSpace>(column.bytes), column.info.type};
}

struct CutRows {
  Numbers numbers;
  Comparison holds;
  Flags passes;

  KOKKOS_FUNCTION void operator()(int row) const {
    if (!holds(numbers(row))) passes(row) = 0;
  }
};

struct Partial {
  double value = 0;
  int rows = 0;

  KOKKOS_FUNCTION void add(Summary summary, const Partial& more) {
    if (more.rows == 0) return;
    value = rows == 0                 ? more.value
            : summary == Summary::max ? Kokkos::fmax(value, more.value)
            : summary == Summary::min ? Kokkos::fmin(value, more.value)
                                      : value + more.value;
    rows += more.rows;
  }
};

struct SummariseStrands {
  Summary summary;
  Numbers numbers;
  RowOffsets offsets;
  Flags passes;
  DeviceView<Partial> partials;

  KOKKOS_FUNCTION void operator()(int i) const {
    Partial own;
    for (std::int64_t row = offsets(i / strands) + i % strands; row < offsets(i / strands + 1); row += strands) {
      if (passes(row) != 0) own.add(summary, {summary == Summary::count ? 1 : numbers(row), 1});
    }
    partials(i) = own;
  }
};

struct SelectEvents {
  Summary summary;
  Comparison holds;
  DeviceView<Partial> partials;
  Flags selected;

  KOKKOS_FUNCTION void operator()(int event) const {
    Partial all;
    for (int strand = 0; strand < strands; ++strand) all.add(summary, partials(event * strands + strand));
    const bool has_value = all.rows > 0 || summary == Summary::count || summary == Summary::sum;
    if (!has_value || !holds(all.value)) selected(event) = 0;
  }
};

struct DropEvents {
  RowOffsets offsets;
  Flags selected;
  Flags passes;

  KOKKOS_FUNCTION void operator()(int i) const {
    if (selected(i / strands) != 0) return;
    for (std::int64_t row = offsets(i / strands) + i % strands; row < offsets(i / strands + 1); row += strands)
      passes(row) = 0;
  }
};

struct CountPassing {
  Flags passes;

  KOKKOS_FUNCTION int operator()(int row) const { return passes(row); }
};

struct ListRows {
  Flags passes;
  DeviceView<const int> starts;
  DeviceView<int> sources;

  KOKKOS_FUNCTION void operator()(int row) const {
    if (passes(row) != 0) sources(starts(row)) = row;
  }
};

struct MoveOffsets {
  RowOffsets before;
  DeviceView<const int> starts;
  DeviceView<std::int64_t> after;

  KOKKOS_FUNCTION void operator()(int event) const { after(event) = starts(before(event)); }
};

template <class Word>
struct GatherColumn {
  DeviceView<const Word> before;
  DeviceView<int> sources;
  int width;
  DeviceView<Word> after;

  KOKKOS_FUNCTION void operator()(int i) const {
    after(i) = width == 1 ? before(sources(i)) : before(sources(i / width) * width + i % width);
  }
};

template <class Word>
Bytes gather(const ExecSpace& exec, const ColumnBytes& column, DeviceView<int> sources, Workspace& workspace) {
  const DeviceView<Word> after = workspace.take_for_result<Word>(sources.size() * column.info.width);
  launch("fedreco::skim::gather", range(exec, after.size()),
         GatherColumn<Word>{as_view<DeviceSpace>(values_in<Word>(column.bytes)), sources,
                            static_cast<int>(column.info.width), after});
  return std::as_bytes(span_of(after));
}

/// Call it once the total of `places` is known.
void compact(const ExecSpace& exec, CollectionBytes& collection, Flags passes, PendingOffsets<int> places,
             Workspace& workspace) {
  const DeviceView<int> sources = workspace.take<int>(*places.total);
  launch("fedreco::skim::list", range(exec, passes.size()), ListRows{passes, places.starts, sources});
  const auto offsets = workspace.take_for_result<std::int64_t>(collection.offsets.size());
  launch("fedreco::skim::offsets", range(exec, offsets.size()),
         MoveOffsets{as_view<DeviceSpace>(collection.offsets), places.starts, offsets});
  collection.offsets = span_of(offsets);
  for (ColumnBytes& column : collection.columns) {
    const std::size_t size = column.info.type.size;
    const auto of_size = size == 1   ? gather<std::uint8_t>
                         : size == 2 ? gather<std::uint16_t>
                         : size == 4 ? gather<std::uint32_t>
                                     : gather<std::uint64_t>;
    column.bytes = of_size(exec, column, sources, workspace);
  }
}

Flags take_ones(const ExecSpace& exec, std::size_t count, Workspace& workspace) {
  const Flags flags = workspace.take<std::uint8_t>(count);
  fill("fedreco::skim::start", exec, flags, 1);
  return flags;
}

}  // namespace

DeviceView<const std::uint8_t> skim_on_device(const ExecSpace& exec, const JobConfig& config, std::size_t events,
                                              std::vector<CollectionBytes>& collections, Workspace& workspace) {
  const auto named_by = [&](const Criterion& criterion) -> const CollectionBytes& {
    return collections.at(std::ranges::find(collections, criterion.collection, &CollectionBytes::name) -
                          collections.begin());
  };
  std::map<std::string, Flags> passes;
  for (const CollectionBytes& collection : collections) {
    if (config.may_drop_rows_of(collection.name))
      passes[collection.name] = take_ones(exec, collection.rows(), workspace);
  }
  for (const Criterion& cut : config.cuts) {
    const Numbers numbers = numbers_of(cut, named_by(cut));
    const Flags flags = passes.at(cut.collection);
    launch("fedreco::skim::cut", range(exec, flags.size()), CutRows{numbers, comparison_of(cut, numbers.type), flags});
  }

  const Flags selected = take_ones(exec, events, workspace);
  const auto partials = workspace.take<Partial>(events * strands);
  for (const Criterion& selection : config.selections) {
    const CollectionBytes& collection = named_by(selection);
    const Numbers numbers = numbers_of(selection, collection);
    launch("fedreco::skim::summarise", range(exec, partials.size()),
           SummariseStrands{selection.summary, numbers, as_view<DeviceSpace>(collection.offsets),
                            passes.at(collection.name), partials});
    launch("fedreco::skim::select", range(exec, events),
           SelectEvents{selection.summary, comparison_of(selection, numbers.type), partials, selected});
  }

  std::erase_if(collections, [&](const CollectionBytes& collection) { return !config.keeps(collection.name); });
  std::map<std::string, PendingOffsets<int>> places;
  for (CollectionBytes& collection : collections) {
    collection = config.kept_columns_of(collection);
    if (!passes.contains(collection.name)) continue;
    const Flags flags = passes.at(collection.name);
    if (!config.selections.empty()) {
      launch("fedreco::skim::drop", range(exec, events * strands),
             DropEvents{as_view<DeviceSpace>(collection.offsets), selected, flags});
    }
    places[collection.name] =
        start_scan<int>("fedreco::skim::scan", exec, flags.size(), CountPassing{flags}, workspace);
  }
  workspace.wait("fedreco::skim::scan", exec);
  for (CollectionBytes& collection : collections) {
    if (places.contains(collection.name))
      compact(exec, collection, passes.at(collection.name), places.at(collection.name), workspace);
  }
  return selected;
}

}  // namespace fedreco
