#pragma once

#include "detectors/catalogue.hpp"
#include "hcal/constant_specs.hpp"

namespace fedreco::hcal {

DetectorEntry describe();
TableSpec describe_table(const ConstantSpec& spec);
/// Defined in chain.cpp, the only file of this folder that sees Kokkos.
std::unique_ptr<Chain> make_chain();

}  // namespace fedreco::hcal
