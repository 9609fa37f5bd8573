#pragma once

#include "detectors/database_route.hpp"
#include "ecal/constant_specs.hpp"

namespace fedreco::ecal {

std::vector<DatabaseRoute> map_routes();
std::vector<DatabaseRoute> routes_of(Constant constant);

}  // namespace fedreco::ecal
