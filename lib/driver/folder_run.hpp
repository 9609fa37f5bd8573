#pragma once

#include "driver/rank_context.hpp"

namespace fedreco {

/// Makes an output for each input. While there are more files than ranks, each rank works on files of its own; the
/// last few are shared among teams. All ranks call it.
RunSummary run_into_folder(const World& world, RankContext& context, std::vector<InputSurvey> inputs,
                           io::Lineage lineage);

}  // namespace fedreco
