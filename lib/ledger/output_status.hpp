#pragma once

#include "ledger/campaign_index.hpp"
#include "ledger/status.hpp"

namespace fedreco {

/// For an output of `run`, finished or not. One that is a member counts only if it is what the latest job in its folder
/// would make. Throws InputError if it is no member, and there is neither a sound output nor a checkpoint.
OutputStatus status_of_output(const std::filesystem::path& output, const std::optional<ExpectedOutput>& expected);

}  // namespace fedreco
