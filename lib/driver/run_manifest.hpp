#pragma once

#include "driver/rank_context.hpp"

namespace fedreco {

/// Records the job as the latest one in its output folder. `outputs` are the outputs of all shards. Without --force, it
/// throws InputError if the folder holds results that this job would make differently.
void save_run_manifest(const RankContext& context, const io::Paths& outputs, io::Lineage lineage);

}  // namespace fedreco
