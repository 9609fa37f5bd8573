#include "io/store/validity.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::io {
namespace {

template <class Steps>
auto step_at(Steps& steps, std::uint64_t key) {
  return std::prev(steps.upper_bound(key));
}

/// Makes steps start at `first` and after `last`, and returns the steps between them.
template <class Steps>
auto cut_out(Steps& steps, std::uint64_t first, std::uint64_t last) {
  const auto start_at = [&](std::uint64_t key) { return steps.try_emplace(key, step_at(steps, key)->second).first; };
  const auto end = last == TimeRange::unbounded ? steps.end() : start_at(last + 1);
  return std::pair(start_at(first), end);
}

template <class Steps>
void assign(Steps& steps, std::uint64_t first, std::uint64_t last, typename Steps::mapped_type value) {
  const auto [begin, end] = cut_out(steps, first, last);
  begin->second = std::move(value);
  steps.erase(std::next(begin), end);
}

/// Calls `visit(first, last, value)` for the part of each step that lies in the range.
template <class Steps, class Visit>
void for_each_step(const Steps& steps, std::uint64_t first, std::uint64_t last, Visit visit) {
  for (auto step = step_at(steps, first); step != steps.end() && step->first <= last; ++step) {
    const auto next = std::next(step);
    visit(std::max(first, step->first), next == steps.end() ? last : std::min(last, next->first - 1), step->second);
  }
}

}  // namespace

std::string time_text(std::uint64_t time) {
  constexpr std::uint32_t last_microsecond = 999'999;
  const std::uint32_t fraction = std::min(static_cast<std::uint32_t>(time), last_microsecond);
  return fmt::format("{:%F %T}{} UTC", fmt::gmtime(static_cast<std::time_t>(time >> 32U)),
                     fraction == 0 ? "" : fmt::format(".{:06}", fraction));
}

std::string TimeRange::text() const {
  if (last == unbounded) return fmt::format("from {} on", time_text(first));
  return first == 0 ? "until " + time_text(last) : fmt::format("from {} to {}", time_text(first), time_text(last));
}

std::optional<Validity> Validity::overlap(const Validity& other) const {
  const Validity common{std::max(first, other.first),
                        std::min(last, other.last),
                        {std::max(times.first, other.times.first), std::min(times.last, other.times.last)}};
  return common.first <= common.last && common.times.first <= common.times.last ? std::optional(common) : std::nullopt;
}

std::string Validity::text() const {
  const auto end = [](RunLumi at, std::uint32_t whole_run) {
    return at.lumi == whole_run ? std::to_string(at.run) : fmt::format("{}:{}", at.run, at.lumi);
  };
  return end(first, 0) + "-" + (last == Validity{}.last ? "" : end(last, unbounded));
}

Validity Validity::parse(std::string_view text) {
  const auto refuse = [&] {
    return InputError(
        fmt::format("--runs '{}': write A, A-B or A-, where each end is RUN or RUN:LUMI and A is first", text));
  };
  const auto end = [&](std::string_view piece, std::uint32_t whole_run) {
    const auto parts = split(piece, ":");
    const auto run = parse_number<std::uint32_t>(parts.front());
    const auto lumi = parts.size() == 1 ? whole_run : parse_number<std::uint32_t>(parts.back());
    if (parts.size() > 2 || !run || !lumi) throw refuse();
    return RunLumi{*run, *lumi};
  };
  const auto ends = split(text, "-");
  Validity validity{end(ends.front(), 0)};
  if (!ends.back().empty()) validity.last = end(ends.back(), unbounded);
  if (ends.size() > 2 || validity.last < validity.first) throw refuse();
  return validity;
}

void ValidityIndex::add(const Validity& validity, std::size_t entry) {
  const std::uint64_t first = validity.first.packed();
  const std::uint64_t last = validity.last.packed();
  if (validity.times.is_any()) {
    assign(by_section_, first, last, ByTime{{0, entry}});
    return;
  }
  for (auto [step, end] = cut_out(by_section_, first, last); step != end; ++step)
    assign(step->second, validity.times.first, validity.times.last, entry);
}

std::optional<std::size_t> ValidityIndex::at(RunLumi at, std::uint64_t time) const {
  return step_at(step_at(by_section_, at.packed())->second, time)->second;
}

std::vector<ValidityIndex::Piece> ValidityIndex::pieces(const Validity& range) const {
  std::vector<Piece> found;
  const auto add_pieces = [&](std::uint64_t first, std::uint64_t last, const ByTime& by_time) {
    for_each_step(by_time, range.times.first, range.times.last,
                  [&](std::uint64_t from, std::uint64_t to, std::optional<std::size_t> entry) {
                    found.push_back({{RunLumi::unpacked(first), RunLumi::unpacked(last), {from, to}}, entry});
                  });
  };
  for_each_step(by_section_, range.first.packed(), range.last.packed(), add_pieces);
  return found;
}

}  // namespace fedreco::io
