#pragma once

// The state of the files that `import` was given, and what `run` inherits of it.

#include "ledger/campaign_index.hpp"
#include "ledger/status.hpp"

namespace fedreco {

/// For a raw file, or one that an import's folder expects. Throws InputError if it is no member and cannot be read.
OutputStatus status_of_raw_file(const std::filesystem::path& raw_file, const std::optional<ExpectedOutput>& expected);

/// What the import folders that these raw files lie in have lost, have not finished or hold beside them.
io::Lineage lineage_of_imports(const io::Inputs& raw_files);

}  // namespace fedreco
