#include "io/foreign/conddb/run_info.hpp"

#include <algorithm>

#include "daq/era.hpp"

namespace fedreco::io::conddb {
namespace {

struct RunSpan {
  std::int64_t start;  ///< In seconds since 1970.
  std::int64_t stop;   ///< It is not positive if the run had not ended.
};

/// A simulation has one payload for all runs, whose times mean nothing. Only a payload of the very run counts.
std::optional<RunSpan> span_of(const ChosenTag& chosen, const Interval& interval) {
  constexpr std::int64_t per_second = 1'000'000;
  const std::uint32_t run = interval.validity.first.run;
  if (daq::era_of_run(run) == daq::Era::none) return std::nullopt;
  const Table info = chosen.database->payload(chosen.tag.name, interval.hash, run_info_type());
  const RunSpan span{info.scalar<std::int64_t>("start") / per_second, info.scalar<std::int64_t>("stop") / per_second};
  const bool is_right = info.scalar<std::int32_t>("run") == std::int64_t{run} && span.start > 0;
  return is_right ? std::optional(span) : std::nullopt;
}

std::uint64_t event_time(std::int64_t seconds) {
  return static_cast<std::uint64_t>(std::clamp<std::int64_t>(seconds, 0, Validity::unbounded)) << 32U;
}

}  // namespace

const PayloadType& run_info_type() {
  static const PayloadType type{
      "RunInfo",
      {class_of({{"run", i32},
                 {"start", i64},
                 {"start_text", string()},
                 {"stop", i64},
                 {"stop_text", string()},
                 {"feds", vector_of(i32)},
                 {"start_current stop_current avg_current max_current min_current interval", f32},
                 {"currents current_times", vector_of(f32)}})}};
  return type;
}

TimeRange times_of_runs(const ChosenTag& run_info, const Validity& runs) {
  // The clock of the run control is not that of the events.
  constexpr std::int64_t margin = 300;
  const std::vector<Interval> intervals = run_info.intervals();
  const auto first_after = [&](std::uint32_t run) {
    return std::ranges::upper_bound(intervals, run, {}, [](const Interval& own) { return own.validity.first.run; });
  };
  TimeRange times;
  if (const auto next = first_after(runs.first.run); next != intervals.begin()) {
    if (const auto span = span_of(run_info, next[-1])) times.first = event_time(span->start - margin);
  }
  const auto next = first_after(runs.last.run);
  const bool has_last = next != intervals.begin() && next[-1].validity.first.run == runs.last.run;
  if (const auto own = has_last ? span_of(run_info, next[-1]) : std::nullopt; own && own->stop >= own->start) {
    times.last = event_time(own->stop + margin);
  } else if (const auto later = next != intervals.end() ? span_of(run_info, *next) : std::nullopt) {
    times.last = event_time(later->start + margin);
  }
  return times.first <= times.last ? times : TimeRange{};
}

}  // namespace fedreco::io::conddb
