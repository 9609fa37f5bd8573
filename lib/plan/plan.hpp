#pragma once

#include <optional>
#include <set>
#include <tuple>

#include "core/runtime/backend.hpp"
#include "detectors/job_config.hpp"
#include "detectors/tables.hpp"
#include "engine/block_input.hpp"
#include "io/foreign/frd_source.hpp"
#include "io/store/lineage.hpp"
#include "plan/event_selection.hpp"
#include "plan/input_record.hpp"

namespace fedreco {

using Warn = std::function<void(const std::string&)>;

/// Steps that a job does not run, because tables are missing.
struct LeftOut {
  std::vector<std::string> steps;
  std::vector<std::string> tables;
};

/// What `run` and `bench` are asked to compute, and how.
struct Job {
  std::vector<std::filesystem::path> inputs;
  std::optional<std::filesystem::path> conditions;
  JobConfig config;
  Tuning tuning;
  std::optional<std::size_t> block_events;
  bool allow_builtin = false;
  EventFilter filter{};
  std::optional<std::size_t> max_events = std::nullopt;
  std::optional<int> streams = std::nullopt;
  std::optional<std::size_t> memory_bytes = std::nullopt;  ///< The limit for the buffers of one rank.
  std::vector<LeftOut> left_out{};
  /// The limit for a rank's buffers in host memory. It applies only if `memory_bytes` is not given.
  std::optional<std::size_t> host_memory_bytes = std::nullopt;
  LaunchLimit launch_limit{};
  int threads = 1;  ///< Of one rank.

  /// Throws InputError.
  [[nodiscard]] std::unique_ptr<io::EventSource> open(const std::filesystem::path& input) const {
    return io::open_events(input, {config.frd_assign, config.frd_simulated});
  }

  /// On a CPU a small block stays in the cache; a GPU needs a large one to be busy.
  [[nodiscard]] std::size_t events_per_block() const { return block_events.value_or(Backend::is_gpu() ? 512 : 16); }
};

/// Consecutive events of one input whose conditions let them share a block. A block is such a range, or a part of one.
struct InputRange {
  std::size_t input = 0;
  io::EventRange events;
  EventKey conditions_at;
};

/// A fault in one raw file. With --skip-bad-files, the job skips that file.
class BadInput : public InputError {
 public:
  using InputError::InputError;
};

/// Runs code that reads a raw file, and turns its InputError into BadInput.
template <class Function>
auto reading_input(Function function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw BadInput(error.what());
  }
}

/// The values that a run gets from the rules of its era.
struct RunChoices {
  std::uint32_t run = 0;
  std::string values;  ///< See describe_choices.

  bool operator==(const RunChoices&) const = default;
  static auto fields(auto& self) { return std::tie(self.run, self.values); }
};

/// What the job learns about one input from its event headers.
struct InputSurvey {
  InputRecord record;
  std::vector<io::SectionRange> sections;  ///< The events taken, by lumi section.
  std::vector<InputRange> ranges;          ///< The events taken, split where a block must end.
  std::vector<std::size_t> tables;         ///< The indices of the conditions entries that these events use.
  std::vector<std::string> stand_ins;      ///< See TableFit for this list and the next.
  std::vector<std::string> unmapped;
  std::vector<RunChoices> choices;
  io::Lineage lineage;  ///< The lineage of the raw file. It is empty if the file cannot be read.

  static auto fields(auto& self) {
    return std::tie(self.record, self.sections, self.ranges, self.tables, self.stand_ins, self.unmapped, self.choices,
                    self.lineage);
  }
};

}  // namespace fedreco
