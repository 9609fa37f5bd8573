#pragma once

#include "driver/rank_context.hpp"

namespace fedreco {

/// Locks OUTPUT.parts, keeps the committed blocks there if they belong to this job, and writes `checkpoint` as
/// job.json. Throws InputError for the blocks of another job, unless --force was given. All ranks call it, and only the
/// root rank gets the folder.
std::unique_ptr<PartsFolder> open_checkpoint(const World& world, const RankContext& context,
                                             const PlannedOutput& planned, Checkpoint& checkpoint);

}  // namespace fedreco
