#pragma once

#include <deque>
#include <optional>
#include <set>
#include <tuple>

#include "campaign/job.hpp"
#include "core/backend.hpp"
#include "io/event_ids.hpp"
#include "io/lumi_mask.hpp"

namespace fedreco::campaign {

using Warn = std::function<void(const std::string&)>;

/// What `run` and `bench` are asked to compute, and how.
struct Task {
  std::vector<std::filesystem::path> inputs;
  std::optional<std::filesystem::path> conditions;
  Job job;
  Tuning tuning;
  std::optional<std::size_t> block_events;
  bool allow_builtin = false;
  std::optional<io::LumiMask> lumi_mask = std::nullopt;
  std::optional<std::size_t> max_events = std::nullopt;
  std::optional<int> streams = std::nullopt;
  std::optional<std::size_t> memory_bytes = std::nullopt;  ///< For the buffers of a rank.

  /// On a CPU a small block stays in the cache; a GPU needs a large one to be busy.
  [[nodiscard]] std::size_t events_per_block() const { return block_events.value_or(Backend::is_gpu() ? 512 : 16); }
};

/// Consecutive events of one input that have the same conditions. A block is a stretch too.
struct Stretch {
  std::size_t input = 0;
  io::EventRange events;
  io::RunLumi conditions_at;
};

/// A fault in one raw file, which --skip-bad-files passes over.
class BadInput : public InputError {
 public:
  using InputError::InputError;
};

/// Runs code that reads a raw file.
template <class Function>
auto reading_input(Function function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw BadInput(error.what());
  }
}

/// What an output records of one input.
struct InputRecord {
  std::string path;
  std::size_t events = 0;
  std::size_t events_taken = 0;  ///< Those within the lumi mask and --max-events.
  std::string content_id;
  std::string ids_checksum;  ///< Of the run, lumi section and number of the events taken.
  std::string error;         ///< Why it was skipped, if it was.

  static auto fields(auto& self) {
    return std::tie(self.path, self.events, self.events_taken, self.content_id, self.ids_checksum, self.error);
  }
};

/// What reading one input's event list shows.
struct InputSurvey {
  InputRecord record;
  std::vector<io::SectionRange> sections;  ///< The events taken.
  std::vector<Stretch> stretches;          ///< The same events.
  std::vector<std::size_t> tables;         ///< The entries of the conditions that they use.
  std::vector<std::string> warnings;

  static auto fields(auto& self) {
    return std::tie(self.record, self.sections, self.stretches, self.tables, self.warnings);
  }
};

/// Throws BadInput, or InputError for an event without conditions or a built-in map that does not fit.
InputSurvey survey_input(const Task& task, const io::Conditions& conditions, const std::filesystem::path& path,
                         std::size_t most_events);

/// The entries of the conditions that any of the inputs uses.
std::set<std::size_t> tables_used(std::span<const InputSurvey> inputs);

struct Survey {
  std::vector<Stretch> stretches;
  std::set<std::string> warnings;
};

/// All inputs, in one process.
Survey survey(const Task& task, const io::Conditions& conditions);

/// The events that are still to be done, in input order.
class Plan {
 public:
  /// `done` is sorted, and each of them lies within a stretch.
  explicit Plan(std::span<const Stretch> stretches, std::span<const Stretch> done = {});

  [[nodiscard]] std::size_t events() const { return events_; }
  /// Removes the next block. There must be events left.
  Stretch take(std::size_t most_events);

 private:
  std::deque<Stretch> left_;
  std::size_t events_ = 0;
};

}  // namespace fedreco::campaign
