#pragma once

// The keys of a job file, read from TOML and written as TOML.

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "core/keys.hpp"
#include "core/text.hpp"
#include "detectors/job_config.hpp"

namespace fedreco {

/// A key of the job file, bound to its value in one JobConfig.
struct JobKey {
  std::string name;
  std::string text;  ///< The value, as TOML, at the time of binding.
  /// Sets the value and returns an empty text. For a bad value it returns what the value must be.
  std::function<std::string(const toml::node&)> read;
};

namespace job_values {

// Each read_value returns an empty text if it accepts the value. Otherwise it says what the value must be.
inline std::string read_value(const toml::node& node, bool& value) {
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

inline std::string read_value(const toml::node& node, const OneOf<std::string>& key) {
  key.value = lower_case(node.value_or(std::string()));
  return std::ranges::count(key.choices, key.value) > 0 ? ""
                                                        : fmt::format("\"{}\"", fmt::join(key.choices, "\" or \""));
}

inline std::string read_value(const toml::node& node, std::vector<std::string>& names) {
  const toml::array* list = node.as_array();
  if (list == nullptr || (!list->empty() && !list->is_homogeneous(toml::node_type::string))) {
    return R"(a list of names or texts in quotes, such as ["all"])";
  }
  names.clear();
  for (const toml::node& item : *list) names.push_back(item.value_or(std::string()));
  return "";
}

inline std::string toml_text(const std::vector<std::string>& names) {
  return names.empty() ? "[]" : fmt::format("[\"{}\"]", fmt::join(names, "\", \""));
}
inline std::string toml_text(bool value) { return value ? "true" : "false"; }
inline std::string toml_text(const OneOf<std::string>& key) { return fmt::format("\"{}\"", key.value); }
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

}  // namespace job_values

/// `value` is a bool, a list of names, or one of the wrappers of core/keys.hpp.
template <class Value>
JobKey bind_key(std::string name, Value&& value) {
  // The tuple holds a reference to a plain value, and a copy of a wrapper.
  return {std::move(name), job_values::toml_text(value),
          [held = std::tuple<Value>(std::forward<Value>(value))](const toml::node& node) {
            return job_values::read_value(node, std::get<0>(held));
          }};
}

/// Binds the keys that each of the types lists in its `for_each_key`.
template <class... Settings>
std::vector<JobKey> keys_of(JobConfig& config) {
  std::vector<JobKey> keys;
  const auto add = [&]<class Value>(const std::string& name, Value&& value) {
    keys.push_back(bind_key(name, std::forward<Value>(value)));
  };
  (Settings::for_each_key(config.edit<Settings>(), add), ...);
  return keys;
}

}  // namespace fedreco
