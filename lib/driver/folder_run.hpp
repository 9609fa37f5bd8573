#pragma once

#include "driver/rank_context.hpp"

namespace fedreco {

/// Makes one output per input. While there are more files than ranks, each rank works on its own files. Teams of ranks
/// share the last few files. All ranks call it.
RunSummary run_into_folder(const World& world, RankContext& context, std::vector<InputSurvey> inputs,
                           io::Lineage lineage);

}  // namespace fedreco
