#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "detectors/hcal/table_files.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_table.hpp"

namespace fedreco::io {
namespace {

constexpr std::size_t field_count = 12;
constexpr std::size_t name_at = 8;

std::uint32_t electronics_id_in(const TextRow& row, bool is_trigger) {
  const std::string kind = lower_case(row.fields[3]);
  if (kind == "u") {
    return hcal::Address{row.whole(1, "the crate", 0, 63), row.whole(2, "the slot", 0, 15),
                         row.whole(6, "the fibre", 0, is_trigger ? 15 : 31),
                         row.whole(7, "the channel", 0, is_trigger ? 15 : 7), is_trigger}
        .raw();
  }
  if (kind != "t" && kind != "b") row.fail(fmt::format("tb is {:?}, not u, t or b", row.fields[3].substr(0, 40)));
  const int fibre = is_trigger ? row.whole(6, "the SLB", 0, 7) : row.whole(6, "the fibre", 1, 8);
  const int board =
      row.whole(1, "the crate", 0, 31) << 20 | (kind == "t" ? 1 << 19 : 0) | row.whole(2, "the slot", 0, 31) << 14;
  const hcal::VmeAddress address{row.whole(4, "the DCC", 0, 31), row.whole(5, "the spigot", 0, 15), fibre,
                                 row.whole(7, "the channel", 0, 3), is_trigger};
  return static_cast<std::uint32_t>(board) | address.raw();
}

/// Some channels of HB, HE, HO and HF are not connected to a cell. Maps mark them with an ieta of NA or a depth
/// below 1.
bool gives_no_hit(const TextRow& row, const std::string& kind) {
  if (row.size() > name_at + 1 && lower_case(row.fields[name_at + 1]) == "na") return true;
  if (kind == "hb" || kind == "he" || kind == "ho" || kind == "hf")
    return row.size() == field_count && parse_real(row.fields.back()).value_or(1) <= 0;
  constexpr auto starts = std::to_array<std::string_view>(
      {"na", "nt", "ht", "hox", "hx", "cbox", "hbx", "hex", "hfx", "calib", "zdc", "castor", "lasmon", "crf", "umn"});
  return std::ranges::any_of(starts, [&](std::string_view start) { return kind.starts_with(start); });
}

class MapReader {
 public:
  void read(const TextRow& row) {
    const std::string kind = row.size() > name_at ? lower_case(row.fields[name_at]) : "";
    std::optional<std::uint32_t> id;
    std::uint32_t detid = 0;
    try {
      const bool is_unconnected = kind == "na" || kind == "nt";
      if (row.size() > field_count || row.size() < (is_unconnected ? name_at + 1
                                                    : kind == "ht" ? field_count - 1
                                                                   : field_count))
        row.fail(fmt::format("it has {} fields, and an electronics map has {}", row.size(), field_count));
      id = electronics_id_in(row, kind == "ht" || kind == "nt");
      if (!is_unconnected) detid = hcal_detid_in(row, name_at, name_at + 1, row.size() == field_count);
    } catch (const InputError& error) {
      if (!gives_no_hit(row, kind)) throw;
      file.odd_rows.emplace_back(error.what());
    }
    if (id) add(row, *id, detid);
  }

  HcalMapFile file;

 private:
  /// If two channels have the same address, the one that gives hits is kept. If neither does, the first is kept.
  void add(const TextRow& row, std::uint32_t id, std::uint32_t detid) {
    hcal::ElectronicsMap& map = file.map;
    const auto [seen, is_new] =
        rows_.try_emplace(hcal::is_vme_id(id) ? hcal::VmeAddress::of_raw(id).raw() : id, map.detids.size());
    if (is_new) {
      map.electronics_ids.push_back(id);
      map.detids.push_back(detid);
      return;
    }
    std::uint32_t& earlier = map.detids[seen->second];
    if (earlier == detid) return;
    const std::string cause = "its address comes again, with another channel";
    if (hcal::gives_hits(earlier) && hcal::gives_hits(detid)) row.fail(cause);
    file.odd_rows.emplace_back(row.lines.error(cause).what());
    if (hcal::gives_hits(detid)) earlier = detid;
  }

  std::unordered_map<std::uint32_t, std::size_t> rows_;
};

}  // namespace

HcalMapFile read_hcal_map(const std::filesystem::path& path) {
  using Need = NamedColumn::Need;
  const std::vector<std::byte> text = read_table_file(path);
  ColumnNames header({{"i", Need::optional},
                      {"crate cr"},
                      {"slot sl"},
                      {"tb"},
                      {"dcc"},
                      {"spigot"},
                      {"fibre fiber fiberslb"},
                      {"channel fibcha fibchaslbcha"},
                      {"subdet"},
                      {"ieta eta"},
                      {"iphi phi"},
                      {"depth dep"}});
  MapReader reader;
  const auto read_row = [&](const TextRow& given) {
    // The row of an unconnected channel may end early.
    TextRow padded = given;
    padded.fields.resize(std::max(given.size(), header.size()));
    TextRow row = header.arranged(padded).value_or(given);
    while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
    reader.read(row);
  };
  for_each_row(path, as_text(text), header, read_row);
  if (reader.file.map.detids.empty()) throw InputError(reader.file.odd_rows.front());
  return std::move(reader.file);
}

}  // namespace fedreco::io
