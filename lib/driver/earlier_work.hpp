#pragma once

// Whether an output or a checkpoint that is there already is this job's.

#include "driver/rank_context.hpp"

namespace fedreco {

struct EarlierOutput {
  JobRecord record;
  bool is_outdated = false;  ///< It is the same job's, but from a release with other results.
};

/// Nothing if the output's name is free. Throws InputError if it holds something other than this job's output. All
/// ranks call it.
std::optional<EarlierOutput> find_earlier_output(const World& world, const RankContext& context,
                                                 const PlannedOutput& planned);

/// Events of one input that an earlier job has read.
struct EventsRead {
  std::size_t input = 0;
  std::vector<io::EventRange> events;
  std::uint64_t checksum = 0;

  static auto fields(auto& self) { return std::tie(self.input, self.events, self.checksum); }
};

/// Reads them again, and gives a phrase for each input in which they are not the same. All ranks call it.
std::vector<std::string> find_edits(const World& world, const RankContext& context, const PlannedOutput& planned,
                                    const std::vector<EventsRead>& read);

}  // namespace fedreco
