#pragma once

#include "detectors/database_route.hpp"
#include "hcal/constant_specs.hpp"

namespace fedreco::hcal {

std::vector<DatabaseRoute> map_routes();
std::vector<DatabaseRoute> routes_of(Constant constant);
std::vector<DatabaseRoute> reco_param_routes();
std::vector<DatabaseRoute> characteristic_routes();

}  // namespace fedreco::hcal
