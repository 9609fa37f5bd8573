#pragma once

#include "detectors/catalogue.hpp"

namespace fedreco::ecal {

DetectorEntry describe();
/// Defined in chain.cpp, the only file of this folder that sees Kokkos.
std::unique_ptr<Chain> make_chain();

}  // namespace fedreco::ecal
