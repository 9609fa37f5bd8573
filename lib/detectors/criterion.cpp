#include "detectors/criterion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/input_error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"

namespace fedreco {
namespace {

// Both are in the order of their enums. A relation comes before those that are a prefix of it.
constexpr std::array<std::string_view, 4> summary_names{"count", "max", "min", "sum"};
constexpr std::array<std::string_view, 6> relation_names{"<=", ">=", "==", "!=", "<", ">"};

constexpr std::size_t longest_criterion = 1000;

}  // namespace

class Criterion::Parser {
 public:
  Parser(std::string kind, const std::string& text) : text_(lower_case(text)) {
    if (text.size() > longest_criterion)
      throw InputError(fmt::format("a {} is longer than the limit of {} characters", kind, longest_criterion));
    found_.kind_ = std::move(kind);
    found_.text_ = text;
  }

  void summary() {
    const std::size_t start = skip_spaces();
    const auto* name = std::ranges::find(summary_names, word());
    if (name == summary_names.end()) {
      found_.refuse_at(start, "write count(COLLECTION), or max, min or sum of (COLLECTION.COLUMN)");
    }
    found_.summary = static_cast<Summary>(name - summary_names.begin());
    expect("(", "write ( here");
  }

  void operand(const std::vector<std::string>& collections) {
    const std::size_t start = skip_spaces();
    found_.collection = word();
    if (!contains(collections, found_.collection)) {
      found_.refuse_at(start, fmt::format("'{}' is not a collection of these steps: choose from {}", found_.collection,
                                          fmt::join(collections, ", ")));
    }
    if (found_.summary == Summary::count) return;
    expect(".", fmt::format("write a column here, as in {}.COLUMN", found_.collection));
    found_.column_at_ = skip_spaces();
    found_.column = word();
  }

  void expect(std::string_view token, const std::string& advice) {
    if (!take(token)) found_.refuse_at(at_, advice);
  }

  Criterion comparison() {
    const auto* name = std::ranges::find_if(relation_names, [&](std::string_view token) { return take(token); });
    if (name == relation_names.end())
      found_.refuse_at(at_, fmt::format("write a comparison here: choose from {}", fmt::join(relation_names, " ")));
    found_.relation = static_cast<Relation>(name - relation_names.begin());
    const std::size_t start = skip_spaces();
    take("+");
    const std::optional<double> number = parse_number<double>(word("0123456789.e+-"));
    if (!number || !std::isfinite(*number)) found_.refuse_at(start, "write a number here, such as 0.5");
    found_.value = *number;
    if (skip_spaces() < text_.size()) {
      found_.refuse_at(at_, fmt::format("nothing may follow the number. Give each comparison as a {} of its own, and "
                                        "write a number with a decimal point and without a unit",
                                        found_.kind_));
    }
    return found_;
  }

 private:
  std::size_t skip_spaces() { return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    if (!std::string_view(text_).substr(skip_spaces()).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  std::string word(std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789_/") {
    const std::size_t start = std::exchange(at_, std::min(text_.find_first_not_of(letters, at_), text_.size()));
    return text_.substr(start, at_ - start);
  }

  std::string text_;
  std::size_t at_ = 0;
  Criterion found_;
};

Criterion Criterion::parse_cut(const std::string& text, const std::vector<std::string>& collections) {
  Parser parser("cut", text);
  parser.operand(collections);
  return parser.comparison();
}

Criterion Criterion::parse_selection(const std::string& text, const std::vector<std::string>& collections) {
  Parser parser("select", text);
  parser.summary();
  parser.operand(collections);
  parser.expect(")", "write ) here");
  return parser.comparison();
}

const ColumnBytes& Criterion::column_in(const CollectionBytes& rows) const {
  std::vector<std::string_view> choices;
  std::string_view fault = "is not a column";
  for (const ColumnBytes& candidate : rows.columns) {
    if (candidate.info.width == 1 && candidate.info.name == column) return candidate;
    if (candidate.info.width == 1) choices.push_back(candidate.info.name);
    if (candidate.info.name == column) fault = "has several values in each row";
  }
  refuse_at(column_at_,
            fmt::format("'{}' {} of {}: choose from {}", column, fault, collection, fmt::join(choices, ", ")));
}

std::string Criterion::normal_text() const {
  std::string operand = column.empty() ? collection : fmt::format("{}.{}", collection, column);
  if (summary != Summary::none)
    operand = fmt::format("{}({})", summary_names.at(static_cast<std::size_t>(summary)), operand);
  return fmt::format("{} {} {}", operand, relation_names.at(static_cast<std::size_t>(relation)), value);
}

void Criterion::refuse(const std::string& cause) const {
  throw InputError(fmt::format("{} '{}': {}", kind_, text_, cause));
}

void Criterion::refuse_at(std::size_t place, const std::string& cause) const {
  refuse(fmt::format("at character {}, {}", place + 1, cause));
}

}  // namespace fedreco
