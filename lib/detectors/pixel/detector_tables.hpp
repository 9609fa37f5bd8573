#pragma once

// Finds the pixel detector that some events come from, and the tables for that detector. A conditions file holds the
// built-in tables of Phase 1 only. Those of Phase 0 are made when they are needed.

#include "detectors/era_rules.hpp"
#include "pixel/conditions.hpp"
#include "tracking/conditions.hpp"

namespace fedreco::pixel {

/// The user's cabling decides. Without one, the era does, or the detector that `simulate` used.
const Layout& layout_for(const Tables& tables);

/// The entry of the offline gains, unless it is built in, and otherwise that of the usual gains.
const io::ConditionsEntry& gains_entry(const Tables& tables);

// Each function returns the stored table if it is of that detector, and otherwise the built-in one.
Cabling cabling_for(const Tables& tables);
Gains gains_for(const Tables& tables);
tracking::Geometry geometry_for(const Tables& tables);

TableSpec::Kind kind_of_builtin_geometry(const Tables& tables);

/// Each check throws InputError if the user's table is of the other detector. That of the cabling also checks its date.
void check_cabling(const Tables& tables, const Readout& readout);
void check_detector(const Tables& tables, std::string_view table, const Layout& its_layout);
void check_geometry(const JobConfig& config, const Tables& tables);

/// Throws InputError if the magnet was off.
void check_field(const JobConfig& config, const Tables& tables);

}  // namespace fedreco::pixel
