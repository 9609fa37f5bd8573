// Reads and writes a JobConfig as TOML.

#include <iterator>

#include "core/input_error.hpp"
#include "detectors/job_keys.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_lines.hpp"

namespace fedreco {
namespace {

using Lines = std::vector<std::string>;

struct Refusal {
  std::size_t line;  ///< Counted from 1.
  std::string cause;
  bool is_syntax_error = false;
};

std::vector<JobKey> all_keys(JobConfig& config) {
  std::vector keys{bind_key("steps", config.steps),
                   bind_key("keep", config.keep),
                   bind_key("cut", config.cut),
                   bind_key("select", config.select),
                   bind_key("check_crc", config.check_crc),
                   bind_key("frd.assign", config.frd_assign),
                   bind_key("frd.simulated", config.frd_simulated)};
  for (const DetectorEntry& detector : catalogue()) {
    if (detector.job_keys != nullptr) std::ranges::move(detector.job_keys(config), std::back_inserter(keys));
  }
  return keys;
}

// NOLINTNEXTLINE(misc-no-recursion): it descends only into tables that hold known keys
std::optional<Refusal> read_table(const toml::table& table, const std::string& prefix,
                                  const std::vector<JobKey>& keys) {
  const auto names_under = [&](const std::string& start) {
    Lines names = members_of<std::string>(keys, &JobKey::name);
    std::erase_if(names, [&](const std::string& name) { return !name.starts_with(start); });
    return names;
  };
  for (const auto& [word, node] : table) {
    // In TOML "a.b" in quotes is another key than a.b, so a file could otherwise set one value twice.
    const char* quote = word.str().find('.') == std::string_view::npos ? "" : "\"";
    const std::string name = fmt::format("{0}{1}{2}{1}", prefix, quote, word.str());
    const std::size_t line = node.source().begin.line;
    if (const auto key = std::ranges::find(keys, name, &JobKey::name); key != keys.end()) {
      const std::string expected = key->read(node);
      if (!expected.empty()) return Refusal{line, fmt::format("{} must be {}", name, expected)};
    } else if (node.is_table() && !names_under(name + ".").empty()) {
      if (auto refusal = read_table(*node.as_table(), name + ".", keys)) return refusal;
    } else {
      return Refusal{line,
                     fmt::format("unknown key '{}'; the keys are {}", name, fmt::join(names_under(prefix), ", "))};
    }
  }
  return std::nullopt;
}

std::optional<Refusal> read_lines(const Lines& lines, JobConfig& config) {
  try {
    return read_table(toml::parse(fmt::format("{}\n", fmt::join(lines, "\n"))), "", all_keys(config));
  } catch (const toml::parse_error& error) {
    return Refusal{error.source().begin.line, std::string(error.description()), true};
  }
}

/// Guesses what a line should have been: `Check_CRC: False` becomes `check_crc = false`. It is only for messages.
std::string as_toml(std::string_view typed) {
  std::string line = lower_case(trim(typed.substr(0, typed.find('#'))));
  const std::size_t gap = line.find_first_of(" \t:,;");
  if (gap != std::string::npos && line.front() >= 'a' && line.front() <= 'z' && line.find('=') == std::string::npos)
    line = fmt::format("{} = {}", line.substr(0, gap), trim(std::string_view(line).substr(gap), " \t:,;"));
  // A line that has both may use its commas as decimal points.
  if (line.find(',') == std::string::npos) std::ranges::replace(line, ';', ',');
  return line;
}

/// Shows the refused line as it should be, if the guess for that line is accepted.
std::string advice(const Lines& lines, const Refusal& refusal) {
  constexpr std::size_t longest_title = 80;
  if (refusal.is_syntax_error && refusal.cause.find("utf-8") != std::string::npos) return ". Save the file as UTF-8";
  if (refusal.line < 1 || refusal.line > lines.size()) return "";
  Lines guesses;
  std::ranges::transform(lines, std::back_inserter(guesses), as_toml);
  const std::string_view typed = trim(lines[refusal.line - 1]);
  const std::string& guess = guesses[refusal.line - 1];
  if (guess.empty()) return "";
  JobConfig unused;
  const std::optional<Refusal> next = read_lines(guesses, unused);
  const bool is_changed = guess != trim(typed.substr(0, typed.find('#')));
  if (is_changed && (!next || next->line != refusal.line)) return ". Write this line as: " + guess;
  if (!refusal.is_syntax_error || typed.find_first_of("=[]") != std::string_view::npos) return "";
  return fmt::format(". A setting has the form key = value. If this line is a title, write it as: # {}",
                     typed.substr(0, longest_title));
}

}  // namespace

JobConfig JobConfig::from_file(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = io::read_table_file(path);
  // The reader's limit on the length of a line also limits how deeply toml++ nests its tables.
  io::TextLines reader(path, io::as_text(bytes));
  Lines lines;
  while (const auto line = reader.next()) lines.emplace_back(*line);
  JobConfig config;
  if (const std::optional<Refusal> refusal = read_lines(lines, config))
    throw InputError(path, fmt::format("line {}: {}{}", refusal->line, refusal->cause, advice(lines, *refusal)));
  return config;
}

std::string JobConfig::to_toml() const {
  JobConfig copy = *this;
  std::string text;
  for (const JobKey& key : all_keys(copy)) text += fmt::format("{} = {}\n", key.name, key.text);
  return text;
}

}  // namespace fedreco
