#include "detectors/ecal/table_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "detectors/ecal/table_builder.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_table.hpp"

namespace fedreco::io {
namespace {

using ecal::Constant;
using ecal::Subdetector;
using Need = NamedColumn::Need;

/// A dump of every crystal's covariance has 200 MB.
constexpr std::size_t file_bytes_limit = std::size_t{512} << 20U;

int crystal_at_place(const TextRow& row, bool has_side = true) {
  return EcalTableBuilder::crystal_at(row.whole(0, "ix or ieta", -85, 100), row.whole(1, "iy or iphi", 1, 360),
                                      has_side ? row.whole(2, "iz", -1, 1) : 0, row.failure());
}

int crystal_of_raw_id(const TextRow& row, std::size_t field) {
  const auto raw = static_cast<std::uint32_t>(row.number(field, "the raw id", {0x32000000, 0x35FFFFFF, true}));
  const int crystal = ecal::dense_index_of(raw);
  if (crystal < 0) row.fail(fmt::format("{} is no crystal's raw id", raw));
  return crystal;
}

std::optional<Subdetector> subdetector_named(std::string_view word) {
  const std::string start = lower_case(word.substr(0, 2));
  if (start == "eb") return Subdetector::barrel;
  if (start == "ee") return Subdetector::endcap;
  return std::nullopt;
}

bool is_xml(const std::filesystem::path& path, std::string_view text) {
  return TextLines(path, text.substr(0, 1000)).skip_title([](std::string_view line) {
    return trim(line).starts_with('<');
  });
}

/// The columns of a crystal's row: its position, its values and its raw id. Covariances never have a header.
ColumnNames columns_of(const ecal::ConstantSpec& spec) {
  if (spec.constant == Constant::covariances) return ColumnNames({});
  std::vector<NamedColumn> columns{{"ieta ix eta x ietaorix ietaix ixieta", Need::optional},
                                   {"iphi iy phi y iphioriy iphiiy iyiphi", Need::optional},
                                   {"iz zside z side", Need::optional}};
  const auto add = [&](const std::string& names) { columns.push_back({names, Need::by_any_name}); };
  for (int i = 0; i < spec.width; ++i) {
    if (spec.constant == Constant::pedestals) {
      const int gain = std::array{12, 6, 1}.at(i / 2);
      add(i % 2 == 0 ? fmt::format("mean{0} meanx{0} meang{0} ped{0} pedx{0} pedg{0} pedestal{0}", gain)
                     : fmt::format("rms{0} rmsx{0} rmsg{0} width{0} sigma{0}", gain));
    } else if (spec.constant == Constant::gain_ratios) {
      add(fmt::format("gain{0}over{1} g{0}over{1} gain{0}{1} g{0}{1} ratio{0}{1}", i == 0 ? 12 : 6, i == 0 ? 6 : 1));
    } else if (spec.width > 1) {
      add(spec.has_times() ? fmt::format("p{}", i + 1) : fmt::format("t{}", i));
    } else {
      add(spec.constant == Constant::status       ? "status value code channelstatuscode"
          : spec.constant == Constant::intercalib ? "value ic intercalib intercalibration constant"
          : spec.constant == Constant::thresholds ? "value threshold"
          : spec.constant == Constant::time_calib ? "value time timecalib"
                                                  : "value alpha reference");
    }
  }
  columns.push_back({"rawid detid id", Need::trailing_id});
  return ColumnNames(columns);
}

class TextReader {
 public:
  TextReader(const std::filesystem::path& path, Constant constant)
      : fail_file_([path](const std::string& cause) { throw InputError(path, cause); }),
        builder_(constant),
        header_(columns_of(builder_.spec())) {}

  void read_all(const std::filesystem::path& path, std::string_view text) {
    // lava_db2txt writes the times of a sequence behind a #.
    const auto read_words = [&](std::string_view /*line*/, const TextRow& words) {
      const bool has_times = words.size() > 3 && lower_case(words.fields[0]) == "t" && parse_real(words.fields[1]);
      if (builder_.spec().has_times() && has_times) read_times(words);
    };
    for_each_row(
        path, text, header_, [&](const TextRow& row) { read(row); }, read_words);
  }

  std::vector<ecal::Constants> finish() {
    if (first_without_side_ != 0 && is_side_like_) {
      fail_file_(
          fmt::format("line {}: each row's first value looks like iz, so a column is likely lost; a row of {} "
                      "is 'ix iy iz' and {} values",
                      first_without_side_, builder_.spec().meaning, builder_.width()));
    }
    tables_.push_back(builder_.finish(fail_file_));
    std::ranges::stable_sort(tables_, {}, &ecal::Constants::sequence);
    if (std::ranges::adjacent_find(tables_, {}, &ecal::Constants::sequence) != tables_.end())
      fail_file_("two sequences have the same times");
    return std::move(tables_);
  }

 private:
  void read(const TextRow& row) {
    const std::string first = lower_case(row.fields[0]);
    if (builder_.spec().has_times() && first == "t") {
      read_times(row);
    } else if (builder_.spec().has_times() && first == "p") {
      read_points(row);
    } else if (const auto part = subdetector_named(first)) {
      read_subdetector(row, *part);
    } else {
      read_crystal(row);
    }
  }

  static void expect_fields(const TextRow& row, std::size_t count) {
    if (row.size() != count) row.fail(fmt::format("it has {} fields, not {}", row.size(), count));
  }

  [[nodiscard]] std::vector<float> values(const TextRow& row, std::size_t first, std::size_t count) const {
    std::vector<float> found;
    for (std::size_t i = 0; i < count; ++i)
      found.push_back(builder_.number(row.fields.at(first + i), "a value", i, row.failure()));
    return found;
  }

  /// Reads a row "T t1 t3" that goes on with the t2 of each region.
  void read_times(const TextRow& row) {
    constexpr double last_second = 0xFFFFFFFF;
    expect_fields(row, 3 + ecal::laser_region_count);
    if (builder_.has_times())
      tables_.push_back(std::exchange(builder_, EcalTableBuilder(builder_.spec().constant)).finish(row.failure()));
    const auto time = [&](std::size_t field) { return row.number(field, "a time", {0, last_second, true}); };
    double end = row.fields[2] == "-1" ? last_second : time(2);
    if (end == last_second) {
      // The newest sequence of a tag has no end. Its t3 is taken to be as long after t2 as t1 is before t2.
      double middle = 0;
      for (std::size_t field = 3; field < row.size(); ++field) middle = std::max(middle, time(field));
      end = std::clamp(2 * middle - time(1), 0.0, last_second);
    }
    for (std::size_t field = 3; field < row.size(); ++field) {
      for (const double point : {time(1), time(field), end}) builder_.add_time(static_cast<std::uint64_t>(point));
    }
  }

  /// Reads a row "P rawid p1 p2 p3", which may go on with "ix iy iz".
  void read_points(const TextRow& row) {
    const std::size_t plain = 2 + builder_.width();
    expect_fields(row, row.size() > plain ? plain + 3 : plain);
    builder_.set(crystal_of_raw_id(row, 1), values(row, 2, builder_.width()), row.failure());
  }

  void read_subdetector(const TextRow& given, Subdetector part) {
    TextRow row{given.lines, {}};
    for (const std::string_view field : given.fields) {
      for (const std::string_view piece : split(field, "=")) {
        if (!piece.empty() && !piece.starts_with('[')) row.fields.push_back(piece);
      }
    }
    const Constant constant = builder_.spec().constant;
    if (constant == Constant::correlations) {
      read_correlation(row, part);
    } else if (constant == Constant::time_bias) {
      read_time_bias(row, part);
    } else if (constant == Constant::covariances) {
      expect_fields(row, 2 + ecal::template_length);
      builder_.set(part, row.whole(1, "the row", 0, ecal::template_length - 1) * ecal::template_length,
                   values(row, 2, ecal::template_length), row.failure());
    } else {
      const std::size_t own = 1 + builder_.width();
      const Subdetector other = part == Subdetector::barrel ? Subdetector::endcap : Subdetector::barrel;
      const bool has_both = row.size() > own && subdetector_named(row.fields[own]) == other;
      expect_fields(row, has_both ? 2 * own : own);
      builder_.set(part, 0, values(row, 1, builder_.width()), row.failure());
      if (has_both) builder_.set(other, 0, values(row, own + 1, builder_.width()), row.failure());
    }
  }

  /// Reads a row "EBG6 values" or "EB 6 values".
  void read_correlation(const TextRow& row, Subdetector part) {
    const bool is_joined = row.fields[0].size() > 3;
    expect_fields(row, ecal::sample_count + (is_joined ? 1 : 2));
    const std::string_view gain = is_joined ? row.fields[0].substr(3) : row.fields[1];
    if (gain != "12" && gain != "6" && gain != "1") row.fail(fmt::format("the gain is {:?}, not 12, 6 or 1", gain));
    builder_.set(part,
                 (gain == "12"  ? 0
                  : gain == "6" ? 1
                                : 2) *
                     ecal::sample_count,
                 values(row, row.size() - ecal::sample_count, ecal::sample_count), row.failure());
  }

  void read_time_bias(const TextRow& row, Subdetector part) {
    expect_fields(row, 3);
    int& points = bias_points_.at(static_cast<std::size_t>(part));
    if (points == ecal::time_bias_points)
      row.fail(fmt::format("it is past the limit of {} points", ecal::time_bias_points));
    for (int point = points++; point < ecal::time_bias_points; ++point)
      builder_.set(part, 2 * point, values(row, 1, 2), row.failure());
  }

  /// Reads items of the form i,j=value. One triangle of the symmetric matrix is enough.
  [[nodiscard]] std::vector<float> covariance_items(const TextRow& row, std::size_t end) const {
    constexpr int length = ecal::template_length;
    std::vector<float> matrix(builder_.width(), std::nanf(""));
    TextRow item{row.lines, {}};
    for (std::size_t field = 3; field < end; ++field) {
      item.fields = split(row.fields[field], ",=");
      if (item.size() != 3) row.fail(fmt::format("{:?} is not of the form i,j=value", row.fields[field].substr(0, 40)));
      const int i = item.whole(0, "i", 0, length - 1);
      const int j = item.whole(1, "j", 0, length - 1);
      matrix[i * length + j] = builder_.number(item.fields[2], "a value", 0, row.failure());
      if (std::isnan(matrix[j * length + i])) matrix[j * length + i] = matrix[i * length + j];
    }
    const auto missing = std::ranges::find_if(matrix, [](float value) { return std::isnan(value); }) - matrix.begin();
    if (missing < std::ssize(matrix))
      row.fail(fmt::format("item {},{} is missing", missing / length, missing % length));
    return matrix;
  }

  /// The fields must be in the order of columns_of.
  void read_named(const TextRow& row) {
    if (header_.takes_as_value("status"))
      row.fail(fmt::format("the header above it names a status, not {}", builder_.spec().meaning));
    const bool has_side = !row.fields[2].empty();
    const bool has_place = has_side || header_.count("ieta") > 0 || header_.count("eta") > 0;
    const bool has_id = !row.fields.back().empty();
    if (!has_place && !has_id) row.fail("the header above it names neither ieta, nor iz, nor the raw id");
    const int crystal = has_id ? crystal_of_raw_id(row, row.size() - 1) : crystal_at_place(row, has_side);
    if (has_id && has_side && crystal != crystal_at_place(row)) row.fail("the raw id is not that of ix, iy and iz");
    builder_.set(crystal, values(row, 3, builder_.width()), row.failure());
  }

  /// A row 'ix iy iz values' that has lost a value is as long as a row 'ieta iphi values'. `finish` refuses the file if
  /// the first value of every such row looks like iz.
  void note_row_without_side(const TextRow& row) {
    const Constant constant = builder_.spec().constant;
    if (constant == Constant::status || constant == Constant::time_calib) return;
    if (first_without_side_ == 0) first_without_side_ = row.lines.number();
    is_side_like_ = is_side_like_ && (row.fields[2] == "0" || (row.fields[2] == "1" && builder_.width() > 1));
  }

  void read_crystal(const TextRow& row) {
    if (const auto named = header_.arranged(row)) {
      const auto is_third = [&](std::string_view field) { return field.data() == row.fields[2].data(); };
      const bool may_be_side = row.size() > 2 && (row.fields[2] == "1" || row.fields[2] == "-1");
      if (may_be_side && named->fields[2].empty() && named->fields.back().empty() &&
          std::ranges::none_of(named->fields, is_third)) {
        row.fail("its third field looks like iz, but the header above it calls that column otherwise");
      }
      read_named(*named);
      return;
    }
    // The number of fields decides the row's form, so a row that has lost a field would be read as another form.
    if (fields_ != 0 && row.size() != fields_)
      row.fail(fmt::format("it has {} fields, and the first row {}", row.size(), fields_));
    fields_ = row.size();
    const bool has_items = builder_.spec().constant == Constant::covariances && row.size() > 3 &&
                           row.fields[3].find('=') != std::string_view::npos;
    const std::size_t keys = !has_items                                              ? row.size() - builder_.width()
                             : row.fields.back().find('=') == std::string_view::npos ? 4
                                                                                     : 3;
    if (keys < 1 || keys > 4) {
      row.fail(fmt::format("it has {} fields, but a row of {} is 'ix iy iz', {} values and the raw id", row.size(),
                           builder_.spec().meaning, builder_.width()));
    }
    const int crystal = keys == 1 ? crystal_of_raw_id(row, 0) : crystal_at_place(row, keys > 2);
    if (keys == 4 && crystal_of_raw_id(row, row.size() - 1) != crystal)
      row.fail("the raw id is not that of ix, iy and iz");
    if (keys == 2) note_row_without_side(row);
    const std::size_t first = std::min<std::size_t>(keys, 3);
    builder_.set(crystal,
                 has_items ? covariance_items(row, row.size() - (keys - 3)) : values(row, first, builder_.width()),
                 row.failure());
  }

  Fail fail_file_;
  EcalTableBuilder builder_;
  std::vector<ecal::Constants> tables_;  ///< The laser sequences that are already complete.
  ColumnNames header_;
  std::size_t first_without_side_ = 0;
  bool is_side_like_ = true;
  std::size_t fields_ = 0;
  std::array<int, 2> bias_points_{};
};

}  // namespace

ecal::EndcapMap read_ecal_map(const std::filesystem::path& path) {
  constexpr std::size_t columns = 12;
  const std::vector<std::byte> text = read_table_file(path);
  ecal::EndcapMap map{std::vector<std::uint32_t>(ecal::endcap_count)};
  const NamedColumn unused{"", Need::optional};
  ColumnNames header({{"ix"},
                      {"iy"},
                      {"iz zside"},
                      unused,
                      {"dcc"},
                      {"channel"},
                      {"strip"},
                      {"xtal"},
                      unused,
                      unused,
                      unused,
                      unused});
  const auto read_row = [&](const TextRow& given) {
    const TextRow row = header.arranged(given).value_or(given);
    if (row.size() != columns) row.fail(fmt::format("it has {} fields, and EEMap.txt has {}", row.size(), columns));
    const int index = crystal_at_place(row) - ecal::barrel_count;
    if (index < 0) row.fail("iz is 0, not 1 or -1");
    const ecal::ElectronicsId id{row.whole(4, "the DCC", 1, ecal::dcc_count),
                                 row.whole(5, "the channel", 1, ecal::dcc_towers), row.whole(6, "the strip", 1, 5),
                                 row.whole(7, "xtal", 1, 5)};
    if (map.electronics[index] != 0 && map.electronics[index] != id.packed())
      row.fail("the crystal comes again, with another address");
    map.electronics[index] = id.packed();
  };
  for_each_row(path, as_text(text), header, read_row);
  if (const auto missing = std::ranges::count(map.electronics, 0U); missing > 0) {
    throw InputError(path, fmt::format("it lacks {} of the {} endcap crystals", missing, ecal::endcap_count));
  }
  naming(path, [&] { map.check(); });
  return map;
}

std::vector<ecal::Constants> read_ecal_constants(const std::filesystem::path& path, Constant constant) {
  const std::vector<std::byte> bytes = read_table_file(path, file_bytes_limit);
  const std::string_view text = as_text(bytes);
  if (is_xml(path, text)) {
    EcalTableBuilder builder(constant);
    read_ecal_xml(path, text, builder);
    return {builder.finish([&](const std::string& cause) { throw InputError(path, cause); })};
  }
  TextReader reader(path, constant);
  reader.read_all(path, text);
  return reader.finish();
}

}  // namespace fedreco::io
