#include "detectors/calo/table_files.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "ecal/endcap_map.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_table.hpp"

namespace fedreco::io {
namespace {

/// CMS's files have the id in decimal or in hexadecimal.
std::uint32_t raw_id_in(const TextRow& row) {
  const std::string text = lower_case(row.fields[0]);
  const auto raw = text.starts_with("0x")
                       ? parse_number<std::uint32_t>(text.substr(2), 16).value_or(0)
                       : static_cast<std::uint32_t>(row.number(0, "the raw id", {0, 0xFFFFFFFF, true}));
  if (ecal::dense_index_of(raw) < 0) row.fail(fmt::format("{:?} is no crystal's raw id", text.substr(0, 40)));
  return raw;
}

/// Reads a table that has a row for each crystal from the dense index `first` on. `read` turns a row into its value.
template <class Value, class Read>
std::vector<Value> read_by_crystal(const std::filesystem::path& path, std::vector<NamedColumn> columns, int first,
                                   Read read) {
  columns.insert(columns.begin(), {"rawid detid id"});
  ColumnNames header(columns);
  std::vector<std::optional<Value>> found(ecal::crystal_count - first);
  const std::vector<std::byte> text = read_table_file(path);
  for_each_row(path, as_text(text), header, [&](const TextRow& given) {
    const TextRow row = header.arranged(given).value_or(given);
    if (row.size() != columns.size()) row.fail(fmt::format("it has {} fields, not {}", row.size(), columns.size()));
    const std::uint32_t raw = raw_id_in(row);
    const int index = ecal::dense_index_of(raw) - first;
    if (index < 0) row.fail("its crystal is in the barrel");
    const Value value = read(raw, row);
    if (found[index].value_or(value) != value) row.fail("the crystal comes again, with other values");
    found[index] = value;
  });
  std::vector<Value> values;
  for (const std::optional<Value>& value : found) {
    if (value) values.push_back(*value);
  }
  if (values.size() < found.size())
    throw InputError(path, fmt::format("it lacks {} of the {} crystals", found.size() - values.size(), found.size()));
  return values;
}

/// Gives the row's place to an error from a check of its values.
void check_in(const TextRow& row, const std::function<void()>& check) try { check(); } catch (const InputError& error) {
  row.fail(error.what());
}

}  // namespace

calo::EcalGeometry read_ecal_geometry(const std::filesystem::path& path) {
  calo::EcalGeometry geometry;
  geometry.fronts = read_by_crystal<calo::Point>(
      path, {{"eta"}, {"phi"}, {"distance r mag", NamedColumn::Need::by_any_name}}, 0,
      [](std::uint32_t raw, const TextRow& row) {
        const double eta = row.number(1, "eta", {-3.2, 3.2});
        const double phi = row.number(2, "phi", {-6.3, 6.3});
        const auto front = calo::Point::at(row.number(3, "the distance in cm", {100, 400}) / std::cosh(eta), eta, phi);
        check_in(row, [&] { calo::EcalGeometry::check(raw, front); });
        return front;
      });
  for (int i = 0; i < ecal::crystal_count; ++i)
    geometry.axes.push_back(calo::axis_of(ecal::raw_ids()[i], geometry.fronts[i]));
  return geometry;
}

calo::TowerMap read_tower_map(const std::filesystem::path& path) {
  using Tower = std::pair<int, int>;
  const auto towers =
      read_by_crystal<Tower>(path, {{"ieta"}, {"iphi"}}, ecal::barrel_count, [](std::uint32_t raw, const TextRow& row) {
        const Tower tower{row.whole(1, "ieta", -41, 41), row.whole(2, "iphi", 1, 72)};
        check_in(row, [&] { calo::TowerMap::check(raw, tower.first, tower.second); });
        return tower;
      });
  return {members_of<std::int8_t>(towers, &Tower::first), members_of<std::int8_t>(towers, &Tower::second)};
}

}  // namespace fedreco::io
