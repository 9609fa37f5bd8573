#pragma once

#include "ledger/account.hpp"
#include "ledger/membership.hpp"

namespace fedreco {

/// For an output of `run`, finished or not. One that is a member counts only if it is what the latest job in its folder
/// would make. Throws InputError if it is no member, and there is neither a sound output nor a checkpoint.
OutputAccount account_for_output(const std::filesystem::path& output, const std::optional<Member>& member);

}  // namespace fedreco
