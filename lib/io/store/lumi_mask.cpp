#include "io/store/lumi_mask.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "io/file/input_file.hpp"
#include "io/text/json.hpp"
#include "io/text/text_lines.hpp"

namespace fedreco::io {
namespace {

constexpr const char* expected_form = R"(a lumi mask looks like {"180250": [[1, 246], [250, 300]]})";

nlohmann::json parse_strictly(std::string_view text) {
  using Event = nlohmann::json::parse_event_t;
  std::set<std::string> keys;
  try {
    return nlohmann::json::parse(
        text,
        [&](int depth, Event event, const nlohmann::json& value) {
          if (depth > 3) throw InputError(fmt::format("it is nested too deeply; {}", expected_form));
          // The parser would keep only the last entry of a run, and silently drop the sections of the others.
          if (event == Event::key && depth == 1 && !keys.insert(value.get<std::string>()).second) {
            throw InputError(fmt::format("run {} comes twice", to_text(value)));
          }
          return true;
        },
        true, true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("this is not JSON: {}", cause.substr(cause.find(' ') + 1, 300)));
  }
}

/// Blanks out the title and the # comments. Every line keeps its number, for the parser's messages.
std::string plain_json(const std::filesystem::path& path, std::string_view text) {
  TextLines lines(path, text, table_file_bytes_limit);
  if (text.find('{') != std::string_view::npos) {
    lines.skip_title([](std::string_view line) {
      return without_comment(line).find_first_of("{[") != std::string_view::npos || trim(line).starts_with("/*");
    });
  }
  std::string plain(lines.number(), '\n');
  while (const auto line = lines.next()) plain.append(without_comment(*line)).push_back('\n');
  if (!plain.empty()) plain.pop_back();
  return plain;
}

std::optional<std::uint32_t> section_number(const nlohmann::json& value) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > Validity::unbounded || number != std::floor(number)) return std::nullopt;
  return static_cast<std::uint32_t>(number);
}

}  // namespace

LumiMask LumiMask::read(const std::filesystem::path& path) {
  const std::vector<std::byte> text = read_table_file(path);
  const std::string json = plain_json(path, as_text(text));
  return naming(path, [&] { return parse(json); });
}

LumiMask LumiMask::parse(std::string_view text) {
  const nlohmann::json json = parse_strictly(text);
  if (!json.is_object()) throw InputError(expected_form);
  LumiMask mask;
  for (const auto& item : json.items()) {
    const auto run = parse_number<std::uint32_t>(trim(item.key()));
    if (!run) throw InputError(fmt::format("{:?} is not a run number; {}", item.key().substr(0, 40), expected_form));
    if (!item.value().is_array()) throw InputError(fmt::format("run {} has no list; {}", *run, expected_form));
    for (const nlohmann::json& range : item.value()) {
      const bool is_pair = range.is_array() && range.size() == 2;
      const auto first = is_pair ? section_number(range[0]) : std::nullopt;
      const auto last = is_pair ? section_number(range[1]) : std::nullopt;
      if (!first || !last || (*last != 0 && *last < *first)) {
        throw InputError(
            fmt::format("run {}: {} is not a range [first, last] of lumi sections", *run, range.dump().substr(0, 40)));
      }
      mask.runs_[*run].emplace_back(*first, *last == 0 ? Validity::unbounded : *last);
    }
  }
  mask.join_ranges();
  return mask;
}

LumiMask LumiMask::of(const std::vector<RunLumi>& sections) {
  LumiMask mask;
  for (const RunLumi at : sections) mask.runs_[at.run].emplace_back(at.lumi, at.lumi);
  mask.join_ranges();
  return mask;
}

void LumiMask::join_ranges() {
  for (auto& [run, ranges] : runs_) {
    std::ranges::sort(ranges);
    std::vector<Range> joined;
    for (const Range& range : ranges) {
      if (joined.empty() || range.first > std::uint64_t{joined.back().second} + 1) joined.push_back(range);
      joined.back().second = std::max(joined.back().second, range.second);
    }
    ranges = std::move(joined);
  }
}

bool LumiMask::holds(RunLumi at) const {
  const auto run = runs_.find(at.run);
  if (run == runs_.end()) return false;
  const auto range = std::ranges::lower_bound(run->second, at.lumi, {}, &Range::second);
  return range != run->second.end() && range->first <= at.lumi;
}

std::string LumiMask::to_json() const {
  std::vector<std::string> runs;
  for (const auto& [run, ranges] : runs_) {
    std::vector<std::string> texts;
    for (const auto& [first, last] : ranges) texts.push_back(fmt::format("[{}, {}]", first, last));
    runs.push_back(fmt::format(R"("{}": [{}])", run, fmt::join(texts, ", ")));
  }
  return fmt::format("{{{}}}", fmt::join(runs, ", "));
}

}  // namespace fedreco::io
