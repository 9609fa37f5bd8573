#pragma once

#include "io/foreign/import.hpp"
#include "mpi/world.hpp"

namespace fedreco {

struct ImportJob {
  io::Inputs inputs;
  io::Destination output;  ///< A file, or a folder if it ends with a slash.
  io::Shard shard;
  io::ImportOptions options;
};

struct ImportSummary {
  io::ImportTotals totals;
  bool is_stopped = false;  ///< A signal stopped the import, and the file in progress was dropped.
};

/// Imports the shard's inputs into one raw file, on the calling rank.
ImportSummary import_into_file(const ImportJob& job);

/// Imports each of the shard's inputs into its own raw file, using all ranks. It skips files that are already imported,
/// so the same command resumes. All ranks return the same summary, or throw the same error.
ImportSummary import_into_folder(const World& world, const ImportJob& job);

}  // namespace fedreco
