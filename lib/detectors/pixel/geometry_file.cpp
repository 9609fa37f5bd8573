#include "detectors/pixel/geometry_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_table.hpp"
#include "pixel/modules.hpp"
#include "pixel/sensor.hpp"

namespace fedreco::io {
namespace {

using namespace tracking;
using pixel::ladder_modules;

// cpefast.bin is of Phase 1.
constexpr const pixel::Layout& peer_layout = pixel::phase1;
constexpr int peer_modules = peer_layout.modules();
constexpr int barrel_layers = peer_layout.barrel_layers;
constexpr int barrel_modules = peer_layout.first_modules[barrel_layers];

// cpefast.bin has this header, a record for each module, the mean position of each ladder, and the layers.
struct CpeHeader {
  float barrel_thickness;
  float disk_thickness;
  std::array<float, 2> pitches;
  std::uint32_t modules;
};

struct CpeRecord {
  std::uint8_t is_barrel;
  std::uint8_t is_at_positive_z;
  std::uint16_t layer_or_disk;
  std::uint16_t module;
  std::uint16_t padding;
  std::uint32_t detid;
  std::array<float, 2> shift;
  std::array<float, 2> drift;
  std::array<float, 3> origin;
  std::array<float, 6> errors;
  std::array<float, 3> centre;
  std::array<float, 9> global_to_local;
};
static_assert(sizeof(CpeHeader) == 20 && sizeof(CpeRecord) == 112);

constexpr std::array<float, 2> pitches{pixel::Rows::pitch, pixel::Columns::pitch};

std::array<float, 9> transposed(const std::array<float, 9>& matrix) {
  std::array<float, 9> result{};
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = matrix[k % 3 * 3 + k / 3];
  return result;
}

Geometry parse_cpefast(Bytes bytes) {
  constexpr std::size_t needed = sizeof(CpeHeader) + peer_modules * sizeof(CpeRecord);
  if (bytes.size() < needed) {
    throw InputError(fmt::format("the file is truncated or is no cpefast.bin: it has {} bytes, and the modules take {}",
                                 bytes.size(), needed));
  }
  const auto header = load<CpeHeader>(bytes, 0);
  const auto has_pitch = [&](int axis) { return std::abs(header.pitches.at(axis) - pitches.at(axis)) < 1e-6F; };
  if (header.modules != peer_modules || !has_pitch(0) || !has_pitch(1)) {
    throw InputError(fmt::format("this is no cpefast.bin for Phase-1 pixels: it has {} modules with pitches of {} cm",
                                 header.modules, fmt::join(header.pitches, " and ")));
  }
  Geometry geometry;
  for (int module = 0; module < peer_modules; ++module) {
    const auto record = load<CpeRecord>(bytes, sizeof header + module * sizeof(CpeRecord));
    if (record.module != module) throw InputError(fmt::format("record {} is of module {}", module, record.module));
    geometry.modules.push_back({record.detid, record.centre, transposed(record.global_to_local),
                                record.is_barrel != 0 ? header.barrel_thickness : header.disk_thickness, record.shift,
                                record.errors});
  }
  geometry.validate();
  return geometry;
}

/// A Phase-0 table need not have hit errors. The detector follows from the detid of the first row.
Geometry parse_csv(const std::filesystem::path& path, std::string_view text) {
  Module module;
  const std::vector<ModuleValue> values = values_of(module);
  std::vector<TextColumn> columns{{"module", 0, pixel::most_modules - 1}, {"detid", 0, 0xFFFFFFFF}};
  for (const ModuleValue& value : values)
    columns.push_back({value.name, value.least, value.most, false, value.name.starts_with("err_")});

  Geometry geometry;
  std::vector<bool> seen;
  read_text_table(path, text, columns, [&](std::span<const double> row) {
    const auto index = static_cast<int>(row[0]);
    module.detid = static_cast<std::uint32_t>(row[1]);
    const std::optional<int> in_phase0 = pixel::phase0_module(module.detid);
    if (seen.empty()) geometry.modules.resize((in_phase0 ? pixel::phase0 : pixel::phase1).modules());
    seen.resize(geometry.modules.size());
    const bool is_phase0 = geometry.layout().phase == pixel::Phase::zero;
    if (in_phase0.has_value() != is_phase0 || in_phase0.value_or(index) != index) {
      throw InputError(fmt::format("{} is not the detid of module {} in the {} detector, which the first row is of",
                                   module.detid, index, geometry.layout().name()));
    }
    if (seen[index]) throw InputError(fmt::format("module {} is there twice", index));
    seen[index] = true;
    for (std::size_t i = 0; i < values.size(); ++i) *values[i].value = static_cast<float>(row[i + 2]);
    if (is_phase0 && std::ranges::all_of(module.errors, [](float error) { return std::isnan(error); }))
      module.errors = phase0_hit_errors(index);
    for (const ModuleValue& value : values) {
      if (std::isnan(*value.value)) throw InputError(fmt::format("no header line names the column {}", value.name));
    }
    module.validate();
    geometry.modules[index] = module;
  });
  if (seen.empty()) throw InputError(path, "it has no row under its header");
  const auto missing = std::ranges::count(seen, false);
  if (missing == 0) return geometry;
  throw InputError(path, fmt::format("{} of the {} modules are missing, first module {}", missing, seen.size(),
                                     std::ranges::find(seen, false) - seen.begin()));
}

/// Appends six arrays with a value per ladder (z, x, y, r, least z, greatest z), then the z of the first disk on each
/// side.
void append_mean_geometry(std::vector<std::byte>& bytes, std::span<const Module> modules) {
  const auto mean = [&](int first, int count, int axis) {
    float sum = 0;
    for (const Module& module : modules.subspan(first, count)) sum += module.centre.at(axis);
    return sum / static_cast<float>(count);
  };
  constexpr float half_length = pixel::Columns::pitch * pixel::Columns::roc_half_pitches * 8;
  for (int array = 0; array < 6; ++array) {
    for (int first = 0; first < barrel_modules; first += ladder_modules) {
      const float x = mean(first, ladder_modules, 0);
      const float y = mean(first, ladder_modules, 1);
      const auto [least, most] = std::minmax(modules[first].centre[2], modules[first + ladder_modules - 1].centre[2]);
      const std::array values{
          mean(first, ladder_modules, 2), x, y, std::hypot(x, y), least - half_length, most + half_length};
      append_value(bytes, values.at(array));
    }
  }
  for (const int layer : {barrel_layers, barrel_layers + 3})
    append_value(bytes, mean(peer_layout.first_modules.at(layer), peer_layout.modules_in(layer), 2));
}

}  // namespace

Geometry read_pixel_geometry(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = read_table_file(path);
  if (!looks_binary(as_text(bytes))) return parse_csv(path, as_text(bytes));
  return naming(path, [&] { return parse_cpefast(bytes); });
}

std::vector<std::byte> cpefast_bin(const Geometry& geometry) {
  const CpeHeader header{geometry.modules.front().thickness, geometry.modules.back().thickness, pitches, peer_modules};
  std::vector<std::byte> bytes;
  append_value(bytes, header);
  for (int index = 0; index < peer_modules; ++index) {
    const Module& module = geometry.modules[index];
    const int layer = peer_layout.layer_of(index);
    const bool is_barrel = layer < barrel_layers;
    if (module.thickness != (is_barrel ? header.barrel_thickness : header.disk_thickness)) {
      throw InputError(fmt::format(
          "cpefast.bin holds one thickness for the barrel and one for the disks, and module {} has another", index));
    }
    append_value(bytes, CpeRecord{static_cast<std::uint8_t>(is_barrel),
                                  static_cast<std::uint8_t>(module.centre[2] > 0),
                                  static_cast<std::uint16_t>(is_barrel ? layer + 1 : (layer - barrel_layers) % 3 + 1),
                                  static_cast<std::uint16_t>(index),
                                  0,
                                  module.detid,
                                  module.shift,
                                  {2 * module.shift[0], 2 * module.shift[1]},
                                  module.origin(),
                                  module.errors,
                                  module.centre,
                                  transposed(module.rotation)});
  }
  append_mean_geometry(bytes, geometry.modules);
  append_value(bytes, peer_layout.first_modules);
  for (int module = 0; module < peer_modules; module += 16)
    append_value(bytes, static_cast<std::uint8_t>(peer_layout.layer_of(module)));
  return bytes;
}

std::vector<std::byte> beam_spot_bin(const BeamSpot& beam_spot) {
  std::vector<std::byte> bytes;
  append_value(bytes, beam_spot.position);
  // The beam's widths, slopes and optics follow. They stay 0, because pixeltrack-standalone does not use them.
  bytes.resize(11 * sizeof(float));
  return bytes;
}

}  // namespace fedreco::io
