#include "io/hcal_tables.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "hcal/detid_names.hpp"
#include "io/input_file.hpp"
#include "io/text_rows.hpp"

namespace fedreco::io {
namespace {

using hcal::Constant;

/// The places of the subdetector and of ieta, which iphi and the depth follow.
std::uint32_t detid_in(const TextRow& row, std::size_t name, std::size_t ieta, bool has_depth = true) {
  const auto number = [&](std::size_t field, std::string_view what) { return row.whole(field, what, -9999, 9999); };
  const std::array place{number(ieta, "ieta"), number(ieta + 1, "iphi"), has_depth ? number(ieta + 2, "the depth") : 0};
  try {
    return hcal::detid_of(row.fields.at(name), place[0], place[1], place[2]);
  } catch (const InputError& error) {
    row.fail(error.what());
  }
}

std::uint32_t electronics_id_in(const TextRow& row, bool is_trigger) {
  const std::string kind = lower_case(row.fields[3]);
  if (kind == "u") {
    return hcal::Address{row.whole(1, "the crate", 0, 63), row.whole(2, "the slot", 0, 15),
                         row.whole(6, "the fibre", 0, is_trigger ? 15 : 31),
                         row.whole(7, "the channel", 0, is_trigger ? 15 : 7), is_trigger}
        .raw();
  }
  if (kind != "t" && kind != "b") row.fail(fmt::format("tb is {:?}, not u, t or b", row.fields[3].substr(0, 40)));
  const int fibre = is_trigger ? row.whole(6, "the SLB", 0, 7) : row.whole(6, "the fibre", 1, 8) - 1;
  return (is_trigger ? hcal::Address::trigger_bit : 0) |
         static_cast<std::uint32_t>(row.whole(1, "the crate", 0, 31) << 20 | (kind == "t" ? 1 << 19 : 0) |
                                    row.whole(2, "the slot", 0, 31) << 14 | row.whole(4, "the DCC", 0, 31) << 9 |
                                    row.whole(5, "the spigot", 0, 15) << 5 | fibre << 2 |
                                    row.whole(7, "the channel", 0, 3));
}

double status_word(const TextRow& row, std::size_t first) {
  const std::string base = lower_case(row.fields[first]);
  if (base != "(hex)") return row.number(base == "(dec)" ? first + 1 : first, "the status", {0, 0xFFFFFFFF, true});
  std::string_view text = first + 1 < row.size() ? row.fields[first + 1] : "";
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  const auto word = parse_number<std::uint32_t>(text, 16);
  if (!word) row.fail(fmt::format("the status is {:?}, not a hexadecimal word", text.substr(0, 40)));
  return *word;
}

/// The values of one row, without their unit.
std::vector<double> values_in_row(const TextRow& row, const hcal::ConstantSpec& spec) {
  constexpr std::size_t first = 4;
  const std::size_t given = row.size() - std::min(first, row.size());
  const bool is_widths = spec.constant == Constant::widths || spec.constant == Constant::effective_widths;
  // The id may follow.
  const auto holds = [&](std::size_t count) { return given == count || given == count + 1; };
  const std::size_t count = spec.has_unit() ? hcal::capid_count : spec.width;
  const bool fits =
      is_widths ? holds(10) || holds(16)
                : holds(count) || (spec.has_unit() && holds(8)) || (spec.constant == Constant::quality && holds(2));
  if (!fits) row.fail(fmt::format("it has {} fields, which is no form of {}", row.size(), spec.meaning));
  if (spec.constant == Constant::quality) return {status_word(row, first)};
  std::vector<double> values;
  for (std::size_t i = 0; i < count; ++i) {
    if (is_widths) {
      values.push_back(std::sqrt(
          row.number(first + (given >= 16 ? 5 * i : i * (i + 3) / 2), "a variance", {0, spec.most * spec.most})));
    } else {
      values.push_back(row.number(first + i, "a value", {spec.least, spec.most, spec.constant == Constant::qie_types}));
    }
  }
  return values;
}

/// "#U fC", and whatever follows.
std::optional<ChargeUnit> unit_in(const std::filesystem::path& path, std::string_view line) {
  auto words = split(trim(line, " \t\""), " \t,;|\"");
  std::erase(words, "");
  if (words.empty() || lower_case(words[0]) != "#u") return std::nullopt;
  const std::string unit = words.size() > 1 ? lower_case(words[1]) : "";
  if (unit != "fc" && unit != "adc")
    throw InputError(path, fmt::format("its #U line gives the unit {:?}, not ADC or fC", unit.substr(0, 40)));
  return unit == "fc" ? ChargeUnit::fc : ChargeUnit::adc;
}

}  // namespace

hcal::ElectronicsMap read_hcal_map(const std::filesystem::path& path) {
  constexpr std::size_t columns = 12;
  constexpr std::size_t name = 8;
  const std::vector<std::byte> text = read_table_file(path);
  hcal::ElectronicsMap map;
  std::unordered_map<std::uint32_t, std::uint32_t> seen;
  for_each_row(path, as_text(text), [&](const TextRow& row) {
    const std::string kind = row.size() > name ? lower_case(row.fields[name]) : "";
    const bool is_unconnected = kind == "na" || kind == "nt";
    if (row.size() > columns || row.size() < (is_unconnected ? name + 1 : kind == "ht" ? columns - 1 : columns)) {
      row.fail(fmt::format("it has {} fields, and an electronics map has {}", row.size(), columns));
    }
    const std::uint32_t id = electronics_id_in(row, kind == "ht" || kind == "nt");
    const std::uint32_t detid = is_unconnected ? 0 : detid_in(row, name, name + 1, row.size() == columns);
    const bool is_read = (id & hcal::Address::utca_bit) != 0;
    if (is_read && seen.try_emplace(id, detid).first->second != detid)
      row.fail("its address comes again, with another channel");
    map.electronics_ids.push_back(id);
    map.detids.push_back(detid);
  });
  return map;
}

HcalFileContent read_hcal_constants(const std::filesystem::path& path, ChargeUnit assumed, hcal::Constants& table) {
  const std::vector<std::byte> text = read_table_file(path);
  const hcal::ConstantSpec& spec = table.spec();
  HcalFileContent content;
  std::size_t fields = 0;
  const auto read_row = [&](const TextRow& row) {
    if (spec.constant == Constant::qie && lower_case(row.fields[0]) == "shape") return;
    std::vector<double> values = values_in_row(row, spec);
    // The id is optional, so a row that has lost a value would pass, with its id in that value's place.
    if (fields != 0 && row.size() != fields)
      row.fail(fmt::format("it has {} fields, and the first row {}", row.size(), fields));
    fields = row.size();
    if (spec.has_unit()) values.push_back(content.unit.value_or(assumed) == ChargeUnit::adc ? 1 : 0);
    table.add(detid_in(row, 3, 0), values);
    ++content.rows;
  };
  for_each_row(path, as_text(text), read_row, [&](std::string_view line) {
    if (const auto unit = spec.has_unit() ? unit_in(path, line) : std::nullopt) content.unit = unit;
  });
  return content;
}

}  // namespace fedreco::io
