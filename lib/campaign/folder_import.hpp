#pragma once

#include "campaign/world.hpp"
#include "io/file_list.hpp"
#include "io/import.hpp"

namespace fedreco::campaign {

/// Imports each of the shard's inputs into a raw file of its own, on all ranks. Those that are there already are passed
/// over, so the same command resumes. All ranks return the same totals, or throw the same error.
io::ImportTotals import_into_folder(const World& world, const io::ImportOptions& options, const io::Shard& shard);

}  // namespace fedreco::campaign
