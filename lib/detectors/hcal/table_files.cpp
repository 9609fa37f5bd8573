#include "detectors/hcal/table_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "hcal/detid_names.hpp"
#include "io/file/input_file.hpp"
#include "io/text/plausibility.hpp"
#include "io/text/text_table.hpp"

namespace fedreco::io {
namespace {

using hcal::Constant;
using Need = NamedColumn::Need;

/// A row starts with ieta, iphi, the depth and the subdetector.
constexpr std::size_t first_value = 4;

bool is_widths(Constant constant) { return constant == Constant::widths || constant == Constant::effective_widths; }

std::size_t value_count(const hcal::ConstantSpec& spec) { return spec.has_unit() ? hcal::capid_count : spec.width; }

/// Returns the limits for the value at that place in a row. A few differ from those of their table.
Limits plausible_for(const hcal::ConstantSpec& spec, std::size_t place, bool is_adc) {
  if (spec.has_unit() && is_adc) return {spec.plausible.least, is_widths(spec.constant) ? 1e4 : 255};
  if (spec.constant == Constant::qie && place >= spec.width / 2) return {0, 10};
  if (spec.constant == Constant::sipm && place >= 3) return place == 3 ? spec.valid : Limits{-1, 1};
  return spec.plausible;
}

/// CMSSW's headers have a word for the "(hex)" of a status, which is not a column. Old headers count the capids from 1.
void rewrite_header(Fields& names) {
  std::erase(names, "(base)");
  constexpr std::array<std::string_view, 5> capids{"cap0", "cap1", "cap2", "cap3", "cap4"};
  if (!contains(names, capids.back())) return;
  for (std::size_t i = 1; i < capids.size(); ++i) std::ranges::replace(names, capids[i], capids[i - 1]);
}

ColumnNames columns_of(const hcal::ConstantSpec& spec) {
  std::vector<NamedColumn> columns{{"ieta eta"}, {"iphi phi"}, {"depth dep"}, {"subdet det subdetector"}};
  for (std::size_t i = 0; i < value_count(spec); ++i) {
    if (is_widths(spec.constant)) {
      columns.push_back({fmt::format("cov{0}{0} sig{0}{0} sig{0}o", i)});
    } else if (value_count(spec) == hcal::capid_count) {
      columns.push_back({fmt::format("cap{0} capid{0}", i), Need::by_any_name});
    } else if (spec.constant == Constant::sipm) {
      columns.push_back({std::array{"type", "fcbype", "darkcurrent", "auxi1", "auxi2"}.at(i), Need::by_any_name});
    } else if (spec.constant == Constant::thresholds) {
      columns.push_back({i == 0 ? "threshold noisethreshold noise" : "seed seedthreshold", Need::by_any_name});
    } else if (spec.constant == Constant::qie) {
      columns.push_back({fmt::format("{}{}{}", i < 16 ? "offset" : "slope", i / 4 % 4, i % 4), Need::by_any_name});
    } else {
      columns.push_back({spec.constant == Constant::quality ? "value status" : "value", Need::by_any_name});
    }
  }
  columns.push_back({"detid hcaldetid id", Need::trailing_id});
  return ColumnNames(columns, rewrite_header);
}

/// Reads the unit from a line such as "#U fC". Any further words are ignored.
std::optional<ChargeUnit> unit_in(const std::filesystem::path& path, std::string_view line) {
  auto words = split(trim(line, " \t\""), " \t,;|\"");
  std::erase(words, "");
  if (words.empty() || lower_case(words[0]) != "#u") return std::nullopt;
  const std::string unit = words.size() > 1 ? lower_case(words[1]) : "";
  if (unit != "fc" && unit != "adc")
    throw InputError(path, fmt::format("its #U line gives the unit {:?}, not ADC or fC", unit.substr(0, 40)));
  return unit == "fc" ? ChargeUnit::fc : ChargeUnit::adc;
}

class TableReader {
 public:
  TableReader(std::optional<ChargeUnit> stated, hcal::Constants& table)
      : table_(table), spec_(table.spec()), unit_(stated), header_(columns_of(spec_)) {}

  void read_all(const std::filesystem::path& path, std::string_view text) {
    const auto read_unit = [&](std::string_view line, const TextRow& /*words*/) {
      if (const auto unit = spec_.has_unit() ? unit_in(path, line) : std::nullopt) unit_ = unit;
    };
    for_each_row(
        path, text, header_, [&](const TextRow& row) { read(row); }, read_unit);
  }

  void read(TextRow row) {
    if (spec_.constant == Constant::qie && lower_case(row.fields[0]) == "shape") return;
    const bool is_hex = spec_.constant == Constant::quality && take_base(row);
    const std::optional<TextRow> named = header_.arranged(row);
    if (named && header_.takes_as_value("status"))
      row.fail(fmt::format("the header above it names a status, not {}", spec_.meaning));
    const TextRow arranged = named ? *named : by_place(row);
    // The id is optional. Without this check, a row that has lost a value would have its id read as that value.
    if (fields_ != 0 && row.size() != fields_)
      row.fail(fmt::format("it has {} fields, and the first row {}", row.size(), fields_));
    fields_ = row.size();
    const Fail fail = row.failure();
    const bool is_adc = unit_ != ChargeUnit::fc;
    std::vector<double> values;
    for (std::size_t i = 0; i < value_count(spec_); ++i) {
      const std::string_view text = arranged.fields[first_value + i];
      const char* what = is_widths(spec_.constant) ? "a variance" : "a value";
      values.push_back(is_hex ? hex_word(text, fail)
                              : plausible_number(text, what, plausible_for(spec_, i, is_adc), fail));
    }
    const std::uint32_t detid = hcal_detid_in(arranged, 3, 0);
    if (spec_.constant == Constant::thresholds && values[1] < values[0])
      fail("the seed's threshold is below the hit's, so the two columns are likely swapped");
    if (hcal::gives_hits(detid)) usual_.add(values.back(), fail);
    if (spec_.has_unit() && !unit_) note_row_without_unit(row, detid, values.back());
    if (is_widths(spec_.constant))
      std::ranges::transform(values, values.begin(), [](double v) { return std::sqrt(v); });
    if (spec_.has_unit()) values.push_back(is_adc ? 1 : 0);
    table_.add(detid, values);
  }

  /// Returns whether the unit had to be inferred from the values.
  [[nodiscard]] bool finish(const std::filesystem::path& path) const {
    usual_.check();
    if (first_without_unit_ == 0) return false;
    if (has_old_layout_ && 2 * forward_like_counts_ > forward_cells_) return true;
    throw InputError(path,
                     fmt::format("line {}: no line '#U ADC' or '#U fC' gives its unit; add one, or give --hcal-unit",
                                 first_without_unit_));
  }

 private:
  /// Removes "(hex)" or "(dec)" from the row, and returns true for "(hex)".
  static bool take_base(TextRow& row) {
    const bool is_hex = std::ranges::count(row.fields, "(hex)", lower_case) > 0;
    std::erase_if(row.fields,
                  [&](std::string_view field) { return lower_case(field) == (is_hex ? "(hex)" : "(dec)"); });
    return is_hex;
  }

  static double hex_word(std::string_view text, const Fail& fail) {
    if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
    const auto word = parse_number<std::uint32_t>(text, 16);
    if (!word) fail(fmt::format("the status is {:?}, not a hexadecimal word", text.substr(0, 40)));
    return word.value_or(0);
  }

  /// Puts a row without a header in the order of columns_of.
  [[nodiscard]] TextRow by_place(const TextRow& row) const {
    const std::size_t given = row.size() - std::min(first_value, row.size());
    // The id may follow the values.
    const auto holds = [&](std::size_t count) { return given == count || given == count + 1; };
    const bool fits = is_widths(spec_.constant) ? holds(10) || holds(16)
                                                : holds(value_count(spec_)) || (spec_.has_unit() && holds(8));
    if (!fits) row.fail(fmt::format("it has {} fields, which fits no form of {}", row.size(), spec_.meaning));
    TextRow arranged = row;
    for (std::size_t i = 0; is_widths(spec_.constant) && i < hcal::capid_count; ++i)
      arranged.fields[first_value + i] = row.fields[first_value + (given >= 16 ? 5 * i : i * (i + 3) / 2)];
    return arranged;
  }

  /// Old tables have short rows and no #U line, and exist in both units. Only HF shows the unit, because its QIE8 has
  /// 2.6 fC per count: real means are under 5 counts or over 8 fC, and real variances are under 1 or over 3.
  void note_row_without_unit(const TextRow& row, std::uint32_t detid, double value) {
    const bool is_variance = is_widths(spec_.constant);
    if (first_without_unit_ == 0) first_without_unit_ = row.lines.number();
    has_old_layout_ = has_old_layout_ && row.size() <= first_value + (is_variance ? 10 : 4) + 1;
    if (hcal::subdetector_of(detid) != hcal::Subdetector::forward) return;
    ++forward_cells_;
    forward_like_counts_ += value < (is_variance ? 2 : 6) ? 1 : 0;
  }

  hcal::Constants& table_;
  const hcal::ConstantSpec& spec_;
  std::optional<ChargeUnit> unit_;
  ColumnNames header_;
  UsualValues usual_{spec_.usual, 1000};
  std::size_t fields_ = 0;
  std::size_t first_without_unit_ = 0;
  bool has_old_layout_ = true;
  std::size_t forward_cells_ = 0;
  std::size_t forward_like_counts_ = 0;
};

}  // namespace

std::uint32_t hcal_detid_in(const TextRow& row, std::size_t name, std::size_t ieta, bool has_depth) {
  const auto number = [&](std::size_t field, std::string_view what) { return row.whole(field, what, -9999, 9999); };
  const std::array place{number(ieta, "ieta"), number(ieta + 1, "iphi"), has_depth ? number(ieta + 2, "the depth") : 0};
  try {
    return hcal::detid_of(row.fields.at(name), place[0], place[1], place[2]);
  } catch (const InputError& error) {
    row.fail(error.what());
  }
}

bool read_hcal_constants(const std::filesystem::path& path, std::optional<ChargeUnit> stated, hcal::Constants& table) {
  const std::vector<std::byte> bytes = read_table_file(path);
  TableReader reader(stated, table);
  reader.read_all(path, as_text(bytes));
  return reader.finish(path);
}

}  // namespace fedreco::io
