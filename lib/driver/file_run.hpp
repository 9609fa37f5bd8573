#pragma once

#include "driver/rank_context.hpp"

namespace fedreco {

/// Makes one output from all inputs. All ranks call it.
RunSummary run_into_file(const World& world, RankContext& context, std::vector<InputSurvey> inputs,
                         io::Lineage lineage);

}  // namespace fedreco
