// A Job to and from TOML.

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <utility>

#include "core/input_error.hpp"
#include "core/keys.hpp"
#include "core/text.hpp"
#include "detectors/job_config.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_lines.hpp"

namespace fedreco {
namespace {

/// The one list of keys.
template <class AnyJob, class Visit>
void for_each_key(AnyJob& config, Visit visit) {
  visit("steps", config.steps);
  visit("keep", config.keep);
  visit("check_crc", config.check_crc);
  visit("pixel.min_electrons", within(config.pixel.min_electrons, 0, 0xFFFF));
  visit("pixel.morphing", or_word(config.pixel.morphing, "era"));
  tracking::Config::for_each_key(config.tracking, visit);
  ecal::Config::for_each_key(config.ecal, visit);
  hcal::Config::for_each_key(config.hcal, visit);
}

// Each returns what the value should have been, or nothing if it was read.
std::string read_value(const toml::node& node, bool& value) {
  value = node.value_or(value);
  return node.is_boolean() ? "" : "true or false";
}

template <class T>
std::string read_value(const toml::node& node, Within<T> key) {
  const auto given = std::is_integral_v<T> && !node.is_integer() ? std::nullopt : node.value<double>();
  if (given && *given >= static_cast<double>(key.least) && *given <= static_cast<double>(key.most)) {
    key.value = static_cast<T>(*given);
    return "";
  }
  return fmt::format("a {}number from {} to {}", std::is_integral_v<T> ? "whole " : "", key.least, key.most);
}

template <class List>
std::string read_value(const toml::node& node, EachWithin<List> key) {
  const toml::array* list = node.as_array();
  if constexpr (requires { key.values.resize(0); }) key.values.resize(list == nullptr ? 0 : list->size());
  if (list == nullptr) return "a list of numbers";
  if (list->size() != key.values.size()) return fmt::format("a list of {} numbers", key.values.size());
  for (std::size_t i = 0; i < list->size(); ++i) {
    const std::string expected = read_value((*list)[i], within(key.values[i], key.least, key.most));
    if (!expected.empty()) return "a list, each item " + expected;
  }
  return "";
}

template <class T>
std::string read_value(const toml::node& node, OrWord<std::optional<T>> key) {
  key.value.reset();
  if (node.value_or(std::string()) == key.word) return "";
  std::string expected;
  if constexpr (std::is_same_v<T, bool>) {
    expected = read_value(node, key.value.emplace());
  } else {
    expected = read_value(node, within(key.value.emplace(), key.least, key.most));
  }
  return expected.empty() ? "" : fmt::format("{}, or \"{}\"", expected, key.word);
}

std::string read_value(const toml::node& node, const OneOf<std::string>& key) {
  key.value = lower_case(node.value_or(std::string()));
  return std::ranges::count(key.choices, key.value) > 0 ? ""
                                                        : fmt::format("\"{}\"", fmt::join(key.choices, "\" or \""));
}

std::string read_value(const toml::node& node, std::vector<std::string>& names) {
  const toml::array* list = node.as_array();
  if (list == nullptr || (!list->empty() && !list->is_homogeneous(toml::node_type::string))) {
    return R"(a list of names, such as ["all"])";
  }
  names.clear();
  for (const toml::node& item : *list) names.push_back(item.value_or(std::string()));
  return "";
}

std::string toml_text(const std::vector<std::string>& names) {
  return names.empty() ? "[]" : fmt::format("[\"{}\"]", fmt::join(names, "\", \""));
}
std::string toml_text(bool value) { return value ? "true" : "false"; }
std::string toml_text(const OneOf<const std::string>& key) { return fmt::format("\"{}\"", key.value); }
template <class T>
std::string toml_text(Within<T> key) {
  return fmt::format("{}", key.value);
}
template <class Optional>
std::string toml_text(OrWord<Optional> key) {
  return key.value ? fmt::format("{}", *key.value) : fmt::format("\"{}\"", key.word);
}
template <class List>
std::string toml_text(EachWithin<List> key) {
  return fmt::format("[{}]", fmt::join(key.values, ", "));
}

// NOLINTNEXTLINE(misc-no-recursion): it descends only into tables that hold known keys
void read_table(const toml::table& table, const std::string& prefix, JobConfig& config) {
  for (const auto& entry : table) {
    const toml::node& node = entry.second;
    const std::string name = prefix + std::string(entry.first.str());
    const auto line = node.source().begin.line;
    std::vector<std::string> keys;
    bool is_key = false;
    bool is_section = false;
    for_each_key(config, [&](std::string_view key, auto&& value) {
      if (key.starts_with(prefix)) keys.emplace_back(key);
      is_section |= key.starts_with(name + ".") && node.is_table();
      if (key != name) return;
      is_key = true;
      const std::string expected = read_value(node, value);
      if (!expected.empty()) throw InputError(fmt::format("line {}: {} must be {}", line, name, expected));
    });
    if (is_section) {
      read_table(*node.as_table(), name + ".", config);
    } else if (!is_key) {
      throw InputError(fmt::format("line {}: unknown key '{}'; the keys are {}", line, name, fmt::join(keys, ", ")));
    }
  }
}

bool starts_a_key(std::string_view word) {
  bool found = false;
  const JobConfig defaults;
  for_each_key(defaults, [&](std::string_view key, const auto& /*value*/) {
    found = found || key == word || std::ranges::count(split(key, "."), word) > 0;
  });
  return found;
}

/// Strict TOML, with every line in its place, from a job file as people type one. No key or value has a capital.
std::string plain_toml(const std::filesystem::path& path, std::string_view text) {
  io::TextLines lines(path, text);
  std::string plain;
  while (const auto given = lines.next()) {
    std::string line = lower_case(trim(given->substr(0, given->find('#'))));
    if (!line.empty() && line.find('=') == std::string::npos && !line.starts_with('[')) {
      const std::size_t end_of_word = std::min(line.find_first_of(" \t:,;"), line.size());
      const std::string word = line.substr(0, end_of_word);
      const std::string_view value = trim(std::string_view(line).substr(end_of_word), " \t:,;");
      if (starts_a_key(word) && !value.empty()) {
        line = fmt::format("{} = {}", word, value);
      } else if (trim(plain, "\n").empty()) {
        // No rule can tell a title from a mistyped setting.
        lines.fail(
            fmt::format("{:?} is not a setting: write key = value, or start a title with #", line.substr(0, 80)));
      }
    }
    // Beside commas, which may be decimal ones, a semicolon stays an error.
    if (line.find(',') == std::string::npos) std::ranges::replace(line, ';', ',');
    plain += line + "\n";
  }
  return plain;
}

}  // namespace

JobConfig JobConfig::from_file(const std::filesystem::path& path) {
  const std::string text = plain_toml(path, io::as_text(io::read_table_file(path)));
  try {
    return naming(path, [&] {
      JobConfig config;
      read_table(toml::parse(text), "", config);
      return config;
    });
  } catch (const toml::parse_error& error) {
    throw InputError(path, fmt::format("line {}: {}", error.source().begin.line, error.description()));
  }
}

std::string JobConfig::to_toml() const {
  std::string text;
  for_each_key(
      *this, [&](std::string_view key, const auto& value) { text += fmt::format("{} = {}\n", key, toml_text(value)); });
  return text;
}

}  // namespace fedreco
