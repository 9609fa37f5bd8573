#pragma once

// A job is refused if its inputs hold nothing of what it asks for. All inputs count, not only one shard's.

#include "plan/plan.hpp"

namespace fedreco {

struct InputContents {
  io::Sections sections;           ///< Of all events.
  std::string input;               ///< The first with an event within the lumi mask.
  std::vector<std::string> steps;  ///< Those that can decode a fragment of such an event.
  bool has_bad_input = false;      ///< It may hold anything, and is reported in its own right.

  void add(const InputContents& more);
  static auto fields(auto& self) { return std::tie(self.sections, self.input, self.steps, self.has_bad_input); }
};

/// Stops as soon as it has found all that the task asks for.
InputContents scan_contents(const Job& job, std::span<const std::filesystem::path> inputs);

/// Throws InputError if the mask passes no event, if a step that was named has no fragment, or if no step has any.
void expect_work(const Job& job, const InputContents& contents);

}  // namespace fedreco
