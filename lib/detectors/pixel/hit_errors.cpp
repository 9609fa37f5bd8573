#include "detectors/pixel/hit_errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/input_error.hpp"
#include "daq/framing.hpp"

namespace fedreco::pixel {
namespace {

using Errors = std::array<float, 6>;
using Row = HitErrors::Row;

constexpr float micron = 1e-4F;

// The medians, in microns, of the errors that CMSSW computes for its 2018 design detector. The barrel's go by layer,
// then from the end of a ladder to its middle, and then facing in and out. The disks' go by disk, ring and panel.
constexpr std::array<Errors, 32> barrel_errors{
    {{4.43, 10.8, 34.7, 21.6, 43.3, 86.6}, {5.33, 21.8, 50.5, 21.6, 43.3, 86.6}, {4.43, 10.8, 34.7, 21.7, 43.3, 86.6},
     {4.99, 21.8, 50.5, 21.3, 43.3, 86.6}, {4.64, 10.8, 34.7, 20.6, 43.3, 86.6}, {3.04, 21.8, 50.5, 18.5, 43.3, 86.6},
     {6.88, 10.8, 34.7, 19.7, 43.3, 13.7}, {3, 21.8, 50.5, 18.9, 43.3, 18.4},    {4.23, 8.12, 35.8, 20.9, 43.3, 86.6},
     {3.35, 14.3, 42.8, 20.4, 43.3, 86.6}, {4.76, 8.12, 35.8, 19.5, 43.3, 86.6}, {3.41, 14.3, 42.8, 20.6, 43.3, 86.6},
     {5.51, 8.12, 35.8, 17.4, 43.3, 86.6}, {3.75, 14.3, 42.8, 18.6, 43.3, 86.6}, {6.26, 8.12, 35.8, 9.32, 12.7, 54.4},
     {4.13, 14.3, 42.8, 8.88, 14.2, 56.1}, {5, 5.92, 32.6, 16, 43.3, 86.6},      {4.01, 9.27, 37.3, 15.4, 43.3, 86.6},
     {5.47, 5.92, 32.6, 14.7, 43.3, 86.6}, {4.39, 9.27, 37.3, 15.4, 43.3, 86.6}, {6.08, 5.92, 32.6, 15.4, 43.3, 22},
     {4.93, 9.27, 37.3, 15.3, 43.3, 23.9}, {6.45, 5.92, 32.6, 5.79, 22.6, 65.6}, {5.2, 9.27, 37.3, 5.64, 23.2, 66.2},
     {5.95, 5.31, 31, 15.7, 43.3, 86.6},   {5.2, 6.61, 34.2, 16, 43.3, 86.6},    {6.39, 5.31, 31, 15.5, 43.3, 14.4},
     {5.59, 6.61, 34.2, 15.5, 43.3, 15.7}, {6.7, 5.31, 31, 11, 6.93, 43.5},      {5.85, 6.61, 34.2, 10.8, 7.24, 44.4},
     {6.94, 5.31, 31, 5, 29.3, 72.4},      {6.05, 6.61, 34.2, 5, 29.6, 72.7}}};
constexpr std::array<Errors, 12> disk_errors{{{4.14, 12.3, 40.7, 10.6, 13, 44.2},
                                              {5.39, 7.87, 35.8, 9.39, 8.41, 48.5},
                                              {5.12, 8.6, 36.7, 9.79, 7.69, 47.2},
                                              {6.26, 5.51, 32.1, 8.75, 10.4, 52.1},
                                              {4.18, 12.2, 40.6, 9.62, 7.9, 48.1},
                                              {5.38, 7.95, 35.9, 8.52, 10.6, 52.3},
                                              {5.24, 8.32, 36.4, 8.52, 11.2, 53.6},
                                              {6.2, 5.69, 32.5, 7.26, 15.6, 58.1},
                                              {4.22, 12.2, 40.5, 8.93, 10, 51.3},
                                              {5.38, 8.03, 36, 7.81, 12.8, 55.4},
                                              {5.34, 8.09, 36.1, 7.33, 15.7, 58.3},
                                              {6.15, 5.84, 32.7, 6.1, 20.2, 62.9}}};

Errors usual_phase1_errors(const tracking::Module& module) {
  constexpr unsigned inner_blades = 22;
  const auto field = [&](unsigned lowest, unsigned count) { return daq::bit_field(module.detid, lowest, count); };
  const bool faces_out = module.origin()[2] < 0;
  Errors errors =
      DetId{module.detid}.is_barrel()
          ? barrel_errors.at(8 * (field(20, 4) - 1) + 2 * (std::min(field(2, 10), 9 - field(2, 10)) - 1) +
                             (faces_out ? 1 : 0))
          : disk_errors.at(4 * (field(18, 4) - 1) + (field(12, 6) > inner_blades ? 2 : 0) + field(10, 2) - 1);
  for (float& error : errors) error *= micron;
  return errors;
}

// The places of the numbers in a table's header, and in its rows.
namespace header {
constexpr std::size_t title = 20;
constexpr std::size_t size = 23;
constexpr int id = 0;
constexpr int y_rows = 3;
constexpr int x_groups = 4;
constexpr int x_rows = 5;
constexpr int kind = 6;
constexpr int charge_scale = 10;
constexpr int charge_limits = 20;
}  // namespace header
namespace place {
constexpr int charge = 4;
constexpr int y_single = 7;
constexpr int y_big = 11;
constexpr int y_multi = 17;  ///< Four further for each bin of charge.
constexpr int to_x = 2;      ///< From a y error to the x error of the same kind.
}  // namespace place

float cot_alpha(const Row& row) { return row[1] / row[3]; }
float cot_beta(const Row& row) { return row[2] / row[3]; }

/// Linear between the rows, whose keys rise, and constant beyond the ends.
Row interpolated(const std::vector<Row>& rows, float (*key)(const Row&), float at) {
  const auto above = std::ranges::find_if(rows, [&](const Row& row) { return key(row) > at; });
  if (above == rows.begin() || above == rows.end()) return above == rows.begin() ? rows.front() : rows.back();
  const float share = (at - key(above[-1])) / (key(*above) - key(above[-1]));
  Row row;
  std::ranges::transform(above[-1], *above, row.begin(),
                         [&](float low, float high) { return std::lerp(low, high, share); });
  return row;
}

Errors errors_from(const HitErrors::ErrorTable& table, const tracking::Module& module) {
  constexpr float nominal_charge = 20'000;
  const auto [x, y, z] = module.origin();
  const float a = (x + 0.4F) / z;
  const float b = y / z;
  // A table is for one direction of the field in the sensor, and is mirrored for the others.
  const float kind = table.header[header::kind];
  const float field_x = module.rotation[6];
  const float field_z = module.rotation[8];
  const float own_b = kind == 0 ? std::abs(b) : (kind == 1 ? field_z < 0 : field_x > 0) ? b : -b;
  const float own_a = kind >= 2 && field_x * field_z < 0 ? -a : a;

  const Row y_row = interpolated(table.y_rows, cot_beta, own_b);
  const float a0 = cot_alpha(table.y_rows.front());
  const float charge = table.header[header::charge_scale] * nominal_charge /
                       (y_row[place::charge] * std::sqrt((1 + a * a + b * b) / (1 + a0 * a0 + b * b)));
  const auto bin =
      std::ranges::count_if(table.header.subspan(header::charge_limits), [&](float limit) { return charge <= limit; });
  const auto multi = place::y_multi + 4 * bin;

  std::vector<Row> at_alpha;
  for (const std::vector<Row>& group : table.x_groups) {
    Row& row = at_alpha.emplace_back(interpolated(group, cot_alpha, own_a));
    std::copy_n(group.front().begin(), place::charge, row.begin());  // The direction is that of the group.
  }
  const Row& x_row = at_alpha.front();
  Errors errors{interpolated(at_alpha, cot_beta, std::abs(b)).at(multi + place::to_x),
                x_row[place::y_single + place::to_x],
                x_row[place::y_big + place::to_x],
                y_row.at(multi),
                y_row[place::y_single],
                y_row[place::y_big]};
  for (float& error : errors) error *= micron;
  return errors;
}

/// Takes one table from the front of the numbers.
HitErrors::ErrorTable take_table(std::span<const float>& numbers) {
  const auto take = [&](std::size_t count) {
    if (count > numbers.size()) throw InputError("its error tables are cut short");
    return std::exchange(numbers, numbers.subspan(count)).first(count);
  };
  HitErrors::ErrorTable table{take(header::title + header::size).last(header::size), {}, {}};
  const auto count_at = [&](int place) {
    const float count = table.header[place];
    if (std::isnan(count) || count < 1 || count > 10'000)
      throw InputError(fmt::format("an error table has a size of {}", count));
    return static_cast<std::size_t>(count);
  };
  const auto take_rows = [&](std::size_t count) {
    std::vector<Row> rows;
    while (rows.size() < count) std::ranges::copy(take(Row().size()), rows.emplace_back().begin());
    return rows;
  };
  table.y_rows = take_rows(count_at(header::y_rows));
  while (table.x_groups.size() < count_at(header::x_groups))
    table.x_groups.push_back(take_rows(count_at(header::x_rows)));
  return table;
}

}  // namespace

const io::conddb::PayloadType& HitErrors::payload_type() {
  using namespace io::conddb;
  static const PayloadType type{"SiPixelGenErrorDBObject",
                                {class_of({{"index max_index n_templates", i32},
                                           {"version", f32},
                                           {"invalid", boolean()},
                                           {"numbers", vector_of(f32)},
                                           {"ids", map_of(u32, i16)}})}};
  return type;
}

HitErrors::HitErrors(const Table* payload) {
  if (payload == nullptr) return;
  if (payload->scalar<std::uint8_t>("invalid") != 0) throw InputError("its error tables are marked as invalid");
  auto numbers = payload->get<float>("numbers");
  for (int left = payload->scalar<std::int32_t>("n_templates"); left > 0; --left) {
    ErrorTable table = take_table(numbers);
    tables_[table.header[header::id]] = std::move(table);
  }
  const auto ids = payload->get<std::int16_t>("ids.second");
  for (std::size_t row = 0; const std::uint32_t detid : payload->get<std::uint32_t>("ids.first"))
    table_of_detid_[detid] = ids[row++];
}

Errors HitErrors::of(const Layout& layout, int index, const tracking::Module& module) const {
  const auto id = table_of_detid_.find(module.detid);
  if (id == table_of_detid_.end() && !table_of_detid_.empty())
    throw InputError(
        fmt::format("its error tables are not for module {} of the {} detector", module.detid, layout.name()));
  if (id == table_of_detid_.end())
    return layout.phase == Phase::zero ? tracking::phase0_hit_errors(index) : usual_phase1_errors(module);
  const auto table = tables_.find(id->second);
  if (table == tables_.end())
    throw InputError(fmt::format("module {} has the error table {}, which is missing", module.detid, id->second));
  return errors_from(table->second, module);
}

}  // namespace fedreco::pixel
