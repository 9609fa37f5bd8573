#pragma once

// The state of the files that `import` was given, and what `run` needs to know about them.

#include "ledger/campaign_index.hpp"
#include "ledger/status.hpp"

namespace fedreco {

/// The raw file need not exist if an import folder expects it. Otherwise, this throws InputError if it cannot be read.
OutputStatus status_of_raw_file(const std::filesystem::path& raw_file, const std::optional<ExpectedOutput>& expected);

/// Looks in the import folders of these raw files for files that failed, are pending, or were not given to the job.
io::Lineage lineage_of_imports(const io::Inputs& raw_files);

}  // namespace fedreco
