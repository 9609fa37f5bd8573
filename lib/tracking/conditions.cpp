#include "tracking/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"

namespace fedreco::tracking {
namespace {

constexpr std::array<const char*, 3> axis_names{"x", "y", "z"};
constexpr std::array<float, 3> farthest_beam_spot{2, 2, 30};

template <class T>
void require_within(std::string_view name, T value, T least, T most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("{} is {}, outside {} to {}", name, value, least, most));
}

template <class Content>
Content validated(Content content) {
  content.validate();
  return content;
}

}  // namespace

std::vector<ModuleValue> values_of(Module& module) {
  std::vector<ModuleValue> values;
  const auto add = [&](float* first, std::initializer_list<std::string_view> names, float least, float most) {
    for (const std::string_view name : names) values.push_back({name, first++, least, most});
  };
  add(module.centre.data(), {"x", "y", "z"}, -100, 100);
  add(module.rotation.data(), {"r00", "r01", "r02", "r10", "r11", "r12", "r20", "r21", "r22"}, -1.001F, 1.001F);
  add(&module.thickness, {"thickness"}, 1e-4F, 0.1F);
  add(module.shift.data(), {"shift_x", "shift_y"}, -0.1F, 0.1F);
  add(module.errors.data(), {"err_x_multi", "err_x_single", "err_x_big", "err_y_multi", "err_y_single", "err_y_big"},
      1e-6F, 1);
  return values;
}

std::array<float, 3> Module::origin() const {
  std::array<float, 3> local{};
  for (int axis = 0; axis < 3; ++axis) {
    for (int k = 0; k < 3; ++k) local[axis] -= rotation[3 * k + axis] * centre[k];
  }
  return local;
}

void Module::validate() const {
  Module copy = *this;
  for (const auto& [name, value, least, most] : values_of(copy)) require_within(name, *value, least, most);
  for (int a = 0; a < 3; ++a) {
    for (int b = a; b < 3; ++b) {
      float product = a == b ? -1 : 0;
      for (int k = 0; k < 3; ++k) product += rotation[3 * a + k] * rotation[3 * b + k];
      if (std::abs(product) > 1e-3F) throw InputError("r00 to r22 are not a rotation: the rows are not orthonormal");
    }
  }
}

std::array<float, 6> phase0_hit_errors(int module) {
  // Local x runs around the barrel, but along the radius on a disk.
  const bool is_barrel = pixel::phase0.layer_of(module) < pixel::phase0.barrel_layers;
  const float x = is_barrel ? 0.0027F : 0.0036F;
  const float y = is_barrel ? 0.0060F : 0.0051F;
  return {x, x, x, y, y, y};
}

const pixel::Layout& Geometry::layout() const {
  return std::ssize(modules) == pixel::phase0.modules() ? pixel::phase0 : pixel::phase1;
}

void Geometry::validate() const {
  if (std::ssize(modules) != layout().modules()) {
    throw InputError(fmt::format("it has {} modules, not {} or {}", modules.size(), pixel::phase0.modules(),
                                 pixel::phase1.modules()));
  }
  for (std::size_t i = 0; i < modules.size(); ++i) naming(fmt::format("module {}", i), [&] { modules[i].validate(); });
}

Table Geometry::to_table() const {
  Module current;
  Table table;
  table.add("detid", members_of<std::uint32_t>(modules, &Module::detid));
  for (const ModuleValue& column : values_of(current)) {
    std::vector<float> values;
    for (const Module& module : modules) {
      current = module;
      values.push_back(*column.value);
    }
    table.add(std::string(column.name), values, column.name.starts_with('r') ? "" : "cm");
  }
  if (has_stand_ins) table.add_scalar<std::uint8_t>("builtin", 1);
  return table;
}

Geometry Geometry::from_table(const Table& table) {
  const auto detids = table.get<std::uint32_t>("detid");
  Geometry geometry{std::vector<Module>(detids.size()), table.has("builtin")};
  set_members(std::span(geometry.modules), &Module::detid, detids);
  for (std::size_t i = 0; i < geometry.modules.size(); ++i) {
    for (const ModuleValue& column : values_of(geometry.modules[i])) {
      *column.value = table.get<float>(column.name, detids.size())[i];
    }
  }
  return validated(geometry);
}

bool BeamSpot::is_possible() const {
  return std::ranges::equal(position, farthest_beam_spot,
                            [](float value, float most) { return std::abs(value) <= most; });
}

void BeamSpot::validate() const {
  for (int axis = 0; axis < 3; ++axis)
    require_within(axis_names[axis], position[axis], -farthest_beam_spot[axis], farthest_beam_spot[axis]);
}

Table BeamSpot::to_table() const {
  Table table;
  for (int axis = 0; axis < 3; ++axis) table.add_scalar(axis_names[axis], position[axis], "cm");
  return table;
}

BeamSpot BeamSpot::from_table(const Table& table) {
  return validated(BeamSpot{{table.scalar<float>("x"), table.scalar<float>("y"), table.scalar<float>("z")}});
}

void Field::validate() const { require_within("the field", tesla, 0.1, 10.0); }

Table Field::to_table() const {
  Table table;
  table.add_scalar("bz", tesla, "T");
  return table;
}

Field Field::from_table(const Table& table) {
  const Field field{table.scalar<double>("bz")};
  return field.is_off() ? field : validated(field);
}

}  // namespace fedreco::tracking
