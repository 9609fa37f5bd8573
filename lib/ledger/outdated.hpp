#pragma once

#include "ledger/campaign_index.hpp"
#include "plan/job_record.hpp"

namespace fedreco {

/// Returns one phrase for each difference between the work on an output and what the latest job in its folder asks for.
/// `conditions_points` describe the events of that work.
std::vector<std::string> outdated_by(const ExpectedOutput& expected, const JobRecord& record,
                                     std::span<const ConditionsPoint> conditions_points);

}  // namespace fedreco
