#pragma once

// Checks whether an existing output or checkpoint belongs to this job.

#include "driver/rank_context.hpp"

namespace fedreco {

struct EarlierOutput {
  JobRecord record;
  bool is_outdated = false;  ///< The same job made it, but with a release that gives other results.
};

/// Returns nothing if the output does not exist. Throws InputError if the file is not this job's output. All ranks call
/// it.
std::optional<EarlierOutput> find_earlier_output(const World& world, const RankContext& context,
                                                 const PlannedOutput& planned);

/// Events of one input that an earlier job has read.
struct EventsRead {
  std::size_t input = 0;
  std::vector<io::EventRange> events;
  std::uint64_t checksum = 0;

  static auto fields(auto& self) { return std::tie(self.input, self.events, self.checksum); }
};

/// Reads those events again, and returns one phrase for each input in which they have changed. All ranks call it.
std::vector<std::string> find_edits(const World& world, const RankContext& context, const PlannedOutput& planned,
                                    const std::vector<EventsRead>& read);

}  // namespace fedreco
