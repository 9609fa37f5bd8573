#include "detectors/pixel/link_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "core/text.hpp"
#include "daq/framing.hpp"
#include "io/text/text_rows.hpp"
#include "pixel/modules.hpp"

namespace fedreco::io {
namespace {

using pixel::phase0;
using pixel::Phase0Module;

/// A spreadsheet may have quoted the whole line, or put its words into cells.
Fields words_of(std::string_view line) {
  Fields words = split(without_comment(line), " \t,;|:\"");
  std::erase(words, "");
  return words;
}

bool starts_with_word(const Fields& words, std::string_view word) {
  return !words.empty() && lower_case(words.front()) == word;
}

/// Reads 29.02.2012 or 2012-02-29 as 20120229. Returns 0 for any other word.
std::int32_t date_in(std::string_view word) {
  std::vector<std::string_view> parts = split(word, ".-");
  if (parts.size() != 3) return 0;
  if (parts.front().size() != 4) std::ranges::reverse(parts);
  const auto part = [&](std::size_t i) { return parse_number<std::uint16_t>(parts[i]).value_or(0); };
  const bool is_date = parts.front().size() == 4 && part(1) <= 12 && part(2) <= 31 &&
                       (std::chrono::year(part(0)) / part(1) / part(2)).ok();
  return is_date ? 10000 * part(0) + 100 * part(1) + part(2) : 0;
}

/// A name such as BPix_BpI_SEC1_LYR1_LDR2F_MOD1 or FPix_BpI_D1_BLD3_PNL1_PLQ0.
class ModuleName {
 public:
  explicit ModuleName(const TextRow& row) : row_(row), text_(lower_case(row.fields[3])), parts_(split(text_, "_")) {
    const bool has_kind = parts_.size() == 6 && (parts_[0] == "bpix" || parts_[0] == "fpix");
    if (!has_kind || !std::set<std::string_view>{"bpi", "bpo", "bmi", "bmo"}.contains(parts_[1])) refuse();
  }

  [[nodiscard]] bool is_barrel() const { return parts_[0] == "bpix"; }

  [[nodiscard]] Phase0Module barrel_module() const {
    Phase0Module module{number(parts_[3], "lyr", phase0.barrel_layers) - 1, 0, 0, 0};
    const std::string_view ladder = parts_[4];
    module.support =
        support(number(ladder.substr(0, ladder.size() - 1), "ldr", 2 * module.quarter()), module.quarter());
    constexpr int half_ladder = pixel::ladder_modules / 2;
    const int from_centre = number(parts_[5], "mod", half_ladder);
    module.position = is_at_plus_z() ? half_ladder + from_centre : half_ladder + 1 - from_centre;
    if (ladder.back() != (size_of(phase0, module.index()).rows == 1 ? 'h' : 'f')) refuse();
    return module;
  }

  /// The innermost plaquette of the panel.
  [[nodiscard]] Phase0Module disk_module() const {
    const int disk = number(parts_[2], "d", phase0.disks) - 1 + (is_at_plus_z() ? 0 : phase0.disks);
    const int blade = support(number(parts_[3], "bld", Phase0Module::blades / 2), Phase0Module::blades / 4);
    return {phase0.barrel_layers + disk, blade, number(parts_[4], "pnl", 2), 1};
  }

 private:
  [[noreturn]] void refuse() const {
    row_.fail(fmt::format("{:?} is not the name of a Phase-0 module or panel", row_.fields[3].substr(0, 60)));
  }
  [[nodiscard]] bool is_at_plus_z() const { return parts_[1][1] == 'p'; }

  [[nodiscard]] int number(std::string_view part, std::string_view prefix, int most) const {
    const int value = part.starts_with(prefix) ? parse_number<int>(part.substr(prefix.size())).value_or(0) : 0;
    if (value < 1 || value > most) refuse();
    return value;
  }

  /// Names count the ladders or blades of each half from the top. Detector ids count them around the whole layer.
  [[nodiscard]] int support(int from_top, int quarter) const {
    if (parts_[1][2] == 'o') return from_top + quarter;
    return (from_top <= quarter ? quarter : 5 * quarter) + 1 - from_top;
  }

  const TextRow& row_;
  std::string text_;
  Fields parts_;
};

class LinkMapReader {
 public:
  void read(const TextRow& row) {
    if (starts_with_word(row.fields, "lnk")) {
      read_link(row);
    } else if (starts_with_word(row.fields, "fed") && (fed_ || row.size() == 2)) {
      if (row.size() != 2) row.fail("a FED's line has the form 'FED: 0'");
      fed_ = row.whole(1, "the FED", 0, daq::fed_id_count - 1);
    } else if (fed_) {
      row.fail(fmt::format("it starts with {:?}, not with FED: or LNK:", row.fields[0].substr(0, 40)));
    } else if (starts_with_word(row.fields, "version")) {
      if (cabling.date == 0) cabling.date = cabling_date(row.fields);
    }
  }

  pixel::Cabling cabling;

 private:
  void read_link(const TextRow& row) {
    if (!fed_) row.fail("a link comes before the first line 'FED:'");
    const auto has_form = [&](std::string_view word, std::size_t size) {
      return row.size() == size && lower_case(row.fields[2]) == "mod" && lower_case(row.fields[4]) == word;
    };
    if (!has_form("roc", 7) && !has_form("typ", 6))
      row.fail("a link's line has the form 'LNK: 1 MOD: NAME', followed by 'ROC: 0, 7' or by 'TYP: P4L'");
    link_ = row.whole(1, "the link", 1, phase0.fed_links);
    if (!links_.emplace(*fed_, link_).second) row.fail(fmt::format("link {} of FED {} is there twice", link_, *fed_));
    link_rocs_ = 0;
    const ModuleName name(row);
    if (name.is_barrel() != has_form("roc", 7)) row.fail("a barrel module needs 'ROC:', and a panel needs 'TYP:'");
    name.is_barrel() ? read_barrel(row, name.barrel_module()) : read_panel(row, name.disk_module());
  }

  void read_barrel(const TextRow& row, const Phase0Module& module) {
    const int first = row.whole(5, "the first ROC", 0, pixel::module_rocs - 1);
    const int last = row.whole(6, "the last ROC", first, pixel::module_rocs - 1);
    // A half module's ROCs may be numbered from 8.
    const int rocs = size_of(phase0, module.index()).rocs();
    for (int roc = first; roc <= last; ++roc) add(module, roc % rocs);
  }

  /// A left panel is read from the inside out, and a right one from the outside in.
  void read_panel(const TextRow& row, Phase0Module module) {
    const int plaquettes = module.panel == 1 ? 4 : 3;
    const std::string type = lower_case(row.fields[5]);
    const bool is_left = type == fmt::format("p{}l", plaquettes);
    if (!is_left && type != fmt::format("p{}r", plaquettes))
      row.fail(fmt::format("the type is {0:?}, not P{1}L or P{1}R", row.fields[5].substr(0, 40), plaquettes));
    for (int i = 0; i < plaquettes; ++i) {
      module.position = is_left ? i + 1 : plaquettes - i;
      const pixel::ModuleSize size = size_of(phase0, module.index());
      const int start = size.rocs() == 2 ? 1 : !is_left && size.rows == 2 ? size.columns : 0;
      for (int k = 0; k < size.rocs(); ++k) add(module, (start + k) % size.rocs());
    }
  }

  void add(const Phase0Module& module, int roc_in_module) {
    cabling.rocs.push_back({.fed = static_cast<std::uint16_t>(fed_.value_or(0)),
                            .link = static_cast<std::uint8_t>(link_),
                            .roc = static_cast<std::uint8_t>(++link_rocs_),
                            .detid = detid_of(phase0, module.index()).value,
                            .roc_in_module = static_cast<std::uint8_t>(roc_in_module),
                            .module = static_cast<std::uint16_t>(module.index())});
  }

  std::optional<int> fed_;
  int link_ = 0;
  int link_rocs_ = 0;
  std::set<std::pair<int, int>> links_;
};

}  // namespace

std::int32_t cabling_date(std::span<const std::string_view> words) {
  for (const std::string_view word : words) {
    if (const std::int32_t date = date_in(word); date != 0) return date;
  }
  return 0;
}

bool is_link_map(const std::filesystem::path& path, std::string_view text) {
  return TextLines(path, text).skip_title([](std::string_view line) {
    const Fields words = words_of(line.substr(0, 32));
    return starts_with_word(words, "lnk") && words.size() > 1 && parse_number<int>(words[1]);
  });
}

pixel::Cabling read_link_map(const std::filesystem::path& path, std::string_view text) {
  TextLines lines(path, text);
  LinkMapReader reader;
  while (const auto line = lines.next()) {
    const TextRow row{lines, words_of(*line)};
    if (!row.fields.empty()) reader.read(row);
  }
  return std::move(reader.cabling);
}

}  // namespace fedreco::io
