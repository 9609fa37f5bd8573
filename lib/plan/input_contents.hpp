#pragma once

// A job is refused if its inputs hold nothing that it asks for. The inputs of all shards count.

#include "io/text/file_list.hpp"
#include "plan/plan.hpp"

namespace fedreco {

struct InputContents {
  io::Sections sections;                ///< The lumi sections of all events.
  std::string input;                    ///< The first input with an event that passes the filter.
  std::vector<std::string> steps;       ///< The steps that can decode a fragment of such an event.
  std::vector<std::string> unreadable;  ///< The inputs that cannot be read.
  std::vector<io::EventId> picked;      ///< The events of --pick that the inputs have.

  void add(const InputContents& more);
  static auto fields(auto& self) {
    return std::tie(self.sections, self.input, self.steps, self.unreadable, self.picked);
  }
};

/// Stops reading as soon as it has found data for everything that the job asks for.
InputContents scan_contents(const Job& job, std::span<const std::filesystem::path> inputs);

/// Throws InputError if the filter passes no event, if a step that the user named has no fragment, or if no step has
/// any. An unreadable input does not count as work. Only the shard that holds it is let through, to report it.
void expect_work(const Job& job, const InputContents& contents, io::Shard shard = {});

}  // namespace fedreco
