#pragma once

// CMS's record of each run: its start, its end and the magnet's current.

#include "io/foreign/conddb/tag_choice.hpp"

namespace fedreco::io::conddb {

inline constexpr const char* run_info_record = "RunInfoRcd";

const PayloadType& run_info_type();

/// The times in which the runs were taken. An end is left open if the tag does not tell it.
TimeRange times_of_runs(const ChosenTag& run_info, const Validity& runs);

}  // namespace fedreco::io::conddb
