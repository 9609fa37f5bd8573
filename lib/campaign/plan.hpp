#pragma once

#include <optional>
#include <set>

#include "campaign/job.hpp"
#include "core/backend.hpp"
#include "io/conditions_file.hpp"
#include "io/event_file_reader.hpp"

namespace fedreco::campaign {

/// What `run` and `bench` are asked to compute, and how.
struct Task {
  std::vector<std::filesystem::path> inputs;
  std::optional<std::filesystem::path> conditions;
  Job job;
  Tuning tuning;
  std::optional<std::size_t> block_events;
  bool allow_builtin = false;

  /// On a CPU a small block stays in the cache; a GPU needs a large one to be busy.
  [[nodiscard]] std::size_t events_per_block() const { return block_events.value_or(Backend::is_gpu() ? 512 : 16); }
};

/// Consecutive events of one input that have the same conditions. A block is a stretch too.
struct Stretch {
  std::size_t input = 0;
  io::EventRange events;
  std::size_t first_output_event = 0;
  io::RunLumi conditions_at;
};

/// What reading the inputs' event lists shows.
struct Survey {
  std::vector<Stretch> stretches;
  std::set<std::string> warnings;
  std::string inputs_json;
  std::string conditions_json;  ///< The entries in use.
};

/// Throws InputError for a bad input, an event without conditions, or a built-in map that does not fit.
Survey survey(const Task& task, const io::Conditions& conditions);

/// The blocks of a job, numbered in input order.
class Plan {
 public:
  Plan(std::vector<Stretch> stretches, std::size_t block_events);

  [[nodiscard]] std::size_t blocks() const { return first_blocks_.back(); }
  [[nodiscard]] std::size_t events() const;
  [[nodiscard]] Stretch block(std::size_t index) const;

 private:
  std::vector<Stretch> stretches_;
  std::vector<std::size_t> first_blocks_{0};
  std::size_t block_events_;
};

}  // namespace fedreco::campaign
