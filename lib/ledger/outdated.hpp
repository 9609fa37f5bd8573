#pragma once

#include "ledger/membership.hpp"
#include "plan/job_record.hpp"

namespace fedreco {

/// How the work on a member differs from what its folder's latest job asks for, in a phrase for each difference.
/// `moments` are those of its events.
std::vector<std::string> outdated_by(const Member& member, const JobRecord& record, std::span<const Moment> moments);

}  // namespace fedreco
