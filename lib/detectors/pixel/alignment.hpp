#pragma once

// Makes the pixel geometry from the alignment, the Lorentz angles and the error tables in CMS's database.

#include "detectors/database_route.hpp"

namespace fedreco::pixel {

std::vector<DatabaseRoute> geometry_routes();

}  // namespace fedreco::pixel
