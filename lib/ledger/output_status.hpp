#pragma once

#include "ledger/campaign_index.hpp"
#include "ledger/status.hpp"

namespace fedreco {

/// The state of an output of `run`, finished or not. An expected output counts only if it is what the latest job in its
/// folder would make. For any other output, this throws InputError if there is no valid file or checkpoint.
OutputStatus status_of_output(const std::filesystem::path& output, const std::optional<ExpectedOutput>& expected);

}  // namespace fedreco
