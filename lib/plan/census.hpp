#pragma once

#include <limits>

#include "io/store/event_ids.hpp"
#include "io/store/sections.hpp"
#include "plan/recipe.hpp"

namespace fedreco {

/// The lumi sections of a raw or output file, and of the events that a job takes of it.
struct Census {
  std::vector<io::SectionRange> taken;
  std::vector<Moment> moments;
  io::Sections sections;
  io::Sections sections_left_out;
  std::size_t events_taken = 0;

  /// It takes the first `most` events within the mask, which is in JSON or empty.
  static Census of(const io::EventFileReader& file, const std::string& mask = "",
                   std::size_t most = std::numeric_limits<std::size_t>::max());
};

}  // namespace fedreco
