#include "detectors/pixel/table_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/input_error.hpp"
#include "daq/framing.hpp"
#include "detectors/pixel/link_map.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_table.hpp"

namespace fedreco::io {
namespace {

using namespace pixel;

// pixeltrack-standalone's files are of Phase 1.
constexpr int module_count = phase1.modules();
constexpr int fed_links = phase1.fed_links;
constexpr int link_rocs = phase1.link_rocs;

constexpr auto cabling_columns = std::to_array<TextColumn>({
    {"fed", 0, daq::fed_id_count - 1},
    {"link", 1, fed_links},
    {"roc", 1, phase0.link_rocs},
    {"detid", 0, 0xFFFFFFFF},
    {"roc_in_module", 0, module_rocs - 1},
    {"module", 0, module_count - 1},
    {"bad", 0, 1},
});

CabledRoc roc_from(std::span<const double> row) {
  return {static_cast<std::uint16_t>(row[0]),
          static_cast<std::uint8_t>(row[1]),
          static_cast<std::uint8_t>(row[2]),
          static_cast<std::uint32_t>(row[3]),
          static_cast<std::uint8_t>(row[4]),
          static_cast<std::uint16_t>(row[5]),
          row[6] != 0};
}

// cablingMap.bin has an array of u32 for each of the first six columns above, then an array of bytes for the seventh.
namespace map_bin {
constexpr std::size_t slots = 57600;
constexpr std::size_t first_fed = 1200;
constexpr std::size_t fed_slots = std::size_t{fed_links} * link_rocs;
constexpr std::size_t wide_arrays = 6;
constexpr std::size_t bad_at = 4 * wide_arrays * slots;
constexpr std::size_t last_slot_at = bad_at + slots;
constexpr std::size_t skip_list_at = last_slot_at + 128;
constexpr std::uint32_t uncabled = 9999;

constexpr std::size_t at(std::size_t array, std::size_t slot) { return 4 * (array * slots + slot); }
}  // namespace map_bin

// gain.bin has each module's range in the table, then the scale, then the table of (gain, pedestal) codes.
namespace gain_file {
constexpr std::size_t ranges_at = 8;
constexpr std::size_t ranges = 2000;
constexpr std::size_t scale_at = ranges_at + 12 * ranges;
constexpr std::size_t codes_at = scale_at + 24;
constexpr std::size_t table_size_at = codes_at + 16;
constexpr std::size_t table_at = table_size_at + 4;
constexpr std::uint32_t value_codes = 253;
}  // namespace gain_file

void require_size(Bytes bytes, std::size_t needed, std::string_view format) {
  if (bytes.size() >= needed) return;
  throw InputError(
      fmt::format("the file is truncated or is no {}: it has {} bytes of {}", format, bytes.size(), needed));
}

Cabling parse_map_bin(Bytes bytes) {
  using namespace map_bin;
  require_size(bytes, skip_list_at + 4, "cablingMap.bin");
  const std::size_t last_slot = load<std::uint32_t>(bytes, last_slot_at);
  const std::size_t skip_count = load<std::uint32_t>(bytes, skip_list_at);
  if (last_slot >= slots || skip_count > slots) throw InputError("this is no cablingMap.bin: its sizes are impossible");
  require_size(bytes, skip_list_at + 4 + skip_count, "cablingMap.bin");
  Cabling cabling;
  for (std::size_t slot = 1; slot <= last_slot; ++slot) {
    std::array<double, cabling_columns.size()> row{};
    for (std::size_t array = 0; array < wide_arrays; ++array) row[array] = load<std::uint32_t>(bytes, at(array, slot));
    if (row[3] == uncabled) continue;
    const bool skipped = slot < skip_count && bytes[skip_list_at + 4 + slot] != std::byte{0};
    row[6] = skipped || bytes[bad_at + slot] != std::byte{0} ? 1 : 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto& [name, least, most, is_whole, is_optional] = cabling_columns[i];
      if (row[i] >= least && row[i] <= most) continue;
      throw InputError(fmt::format("slot {}: {} is {}, outside {} to {}", slot, name, row[i], least, most));
    }
    cabling.rocs.push_back(roc_from(row));
  }
  return cabling;
}

Gains parse_gain_bin(Bytes bytes) {
  using namespace gain_file;
  require_size(bytes, table_at, "gain.bin");
  const auto setting = [&](std::size_t index) { return load<std::uint32_t>(bytes, codes_at + 4 * index); };
  const auto scale = [&](std::size_t index) { return load<float>(bytes, scale_at + 4 * index); };
  if (setting(0) != roc_rows) {
    throw InputError(
        fmt::format("this is no gain.bin for Phase-1 pixels: it has {} rows per block, not 80", setting(0)));
  }
  const std::size_t table_size = load<std::uint32_t>(bytes, table_size_at);
  require_size(bytes, table_at + table_size, "gain.bin");

  Gains gains{
      {}, {}, {.min_gain = scale(2), .gain_step = scale(5), .min_pedestal = scale(0), .pedestal_step = scale(4)}};
  for (std::size_t module = 0; module < module_count; ++module) {
    const auto range = [&](std::size_t index) {
      return load<std::uint32_t>(bytes, ranges_at + 12 * module + 4 * index);
    };
    const std::size_t begin = range(0);
    const std::size_t end = range(1);
    if (range(2) != module_columns || end > table_size || end < begin + 2 * std::size_t{module_gain_cells}) {
      throw InputError(fmt::format("module {} has {} columns in bytes {} to {} of the table; it needs {} of 4 bytes",
                                   module, range(2), begin, end, module_columns));
    }
    for (std::size_t cell = 0; cell < module_gain_cells; ++cell) {
      const std::size_t at = table_at + begin + cell / 2 * ((end - begin) / module_columns) + cell % 2 * 2;
      const auto pedestal = load<std::uint8_t>(bytes, at + 1);
      const bool dead = pedestal == setting(2);
      const bool noisy = pedestal == setting(3);
      if (!dead && !noisy && pedestal >= noisy_code) {
        throw InputError(fmt::format("module {} uses the reserved pedestal code {} as a value", module, pedestal));
      }
      gains.gain_codes.push_back(load<std::uint8_t>(bytes, at));
      gains.pedestal_codes.push_back(dead ? dead_code : noisy ? noisy_code : pedestal);
    }
  }
  return gains;
}

}  // namespace

Cabling read_pixel_cabling(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = read_table_file(path);
  const bool binary = looks_binary(as_text(bytes));
  Cabling cabling;
  if (!binary && is_link_map(path, as_text(bytes))) {
    cabling = read_link_map(path, as_text(bytes));
  } else if (!binary) {
    read_text_table(path, as_text(bytes), cabling_columns, [&](auto row) { cabling.rocs.push_back(roc_from(row)); });
  }
  return naming(path, [&] {
    if (binary) cabling = parse_map_bin(bytes);
    cabling.validate();
    return cabling;
  });
}

Gains read_pixel_gains(const std::filesystem::path& path, std::optional<GainForm> form) {
  const std::vector<std::byte> bytes = read_table_file(path);
  return naming(path, [&] {
    Gains gains = parse_gain_bin(bytes);
    gains.set_form(form.value_or(GainForm::run2));
    gains.validate();
    try {
      gains.check_plausible(gains.form());
    } catch (const InputError&) {
      if (form) throw;
      gains.check_plausible(GainForm::run3);
    }
    return gains;
  });
}

std::vector<std::byte> cabling_map_bin(const Cabling& cabling) {
  using namespace map_bin;
  const std::vector<std::uint16_t> feds = cabling.feds();
  if (feds.front() < first_fed || (feds.back() - first_fed + 1) * fed_slots >= slots) {
    throw InputError("cablingMap.bin holds only the FED ids 1200 to 1348");
  }
  const std::size_t last_slot = (feds.back() - first_fed + 1) * fed_slots;
  std::vector<std::byte> bytes(skip_list_at + 4 + slots);
  const auto put = [&](std::size_t offset, std::size_t value) {
    const auto narrow = static_cast<std::uint32_t>(value);
    std::memcpy(&bytes[offset], &narrow, sizeof narrow);
  };
  for (std::size_t slot = 1; slot <= last_slot; ++slot) {
    put(at(0, slot), first_fed + (slot - 1) / fed_slots);
    put(at(1, slot), (slot - 1) % fed_slots / link_rocs + 1);
    put(at(2, slot), (slot - 1) % link_rocs + 1);
    for (std::size_t array = 3; array < wide_arrays; ++array) put(at(array, slot), uncabled);
    bytes[bad_at + slot] = std::byte{1};
  }
  for (const CabledRoc& roc : cabling.rocs) {
    const std::size_t slot = (roc.fed - first_fed) * fed_slots + (roc.link - std::size_t{1}) * link_rocs + roc.roc;
    put(at(3, slot), roc.detid);
    put(at(4, slot), roc.roc_in_module);
    put(at(5, slot), roc.module);
    bytes[bad_at + slot] = static_cast<std::byte>(roc.bad);
  }
  put(last_slot_at, last_slot);
  put(skip_list_at, slots);
  return bytes;
}

std::vector<std::byte> fed_ids_bin(const Cabling& cabling) {
  const std::vector<std::uint16_t> feds = cabling.feds();
  std::vector<std::byte> bytes;
  append_value(bytes, static_cast<std::uint32_t>(feds.size()));
  for (const std::uint32_t fed : feds) append_value(bytes, fed);
  return bytes;
}

std::vector<std::byte> gain_bin(const Gains& gains) {
  using namespace gain_file;
  constexpr std::uint32_t module_bytes = 2 * module_gain_cells;
  std::vector<std::byte> bytes(ranges_at);
  for (std::uint32_t module = 0; module < module_count; ++module) {
    for (const std::uint32_t value :
         {module * module_bytes, (module + 1) * module_bytes, std::uint32_t{module_columns}}) {
      append_value(bytes, value);
    }
  }
  bytes.resize(scale_at);
  const GainScale& scale = gains.scale;
  for (const float value : {scale.min_pedestal, scale.min_pedestal + value_codes * scale.pedestal_step, scale.min_gain,
                            scale.min_gain + value_codes * scale.gain_step, scale.pedestal_step, scale.gain_step}) {
    append_value(bytes, value);
  }
  for (const std::uint32_t value :
       std::array<std::uint32_t, 5>{roc_rows, value_codes, dead_code, noisy_code, module_count * module_bytes}) {
    append_value(bytes, value);
  }
  for (std::size_t cell = 0; cell < gains.gain_codes.size(); ++cell) {
    bytes.insert(bytes.end(), {std::byte{gains.gain_codes[cell]}, std::byte{gains.pedestal_codes[cell]}});
  }
  return bytes;
}

}  // namespace fedreco::io
