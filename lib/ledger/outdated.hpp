#pragma once

#include "ledger/campaign_index.hpp"
#include "plan/job_record.hpp"

namespace fedreco {

/// How the work on a member differs from what its folder's latest job asks for, in a phrase for each difference.
/// `moments` are those of its events.
std::vector<std::string> outdated_by(const ExpectedOutput& expected, const JobRecord& record,
                                     std::span<const ConditionsPoint> conditions_points);

}  // namespace fedreco
