#pragma once

#include "detectors/tables.hpp"

namespace fedreco::calo {

/// The steps that start from the calorimeters' hits.
DetectorEntry describe();
/// Defined in chain.cpp, the only file of this folder that sees Kokkos.
std::unique_ptr<Chain> make_chain();

/// The year whose default thresholds the HCAL gets.
int thresholds_year_of(const Tables& tables);

}  // namespace fedreco::calo
