#pragma once

// How the tables of ecal/constant_specs.hpp get into a conditions file and out of it.

#include "detectors/tables.hpp"
#include "ecal/conditions.hpp"

namespace fedreco::ecal {

TableSpec describe_table(const ConstantSpec& spec);

/// Says whether the table comes from the user, at least in part.
bool is_given(Constant constant, const Tables& tables);
Constants load(Constant constant, const Tables& tables);

}  // namespace fedreco::ecal
