#pragma once

#include "ecal/conditions.hpp"

namespace fedreco::ecal {

/// CMSSW's defaults and stand-ins: the barrel's row, then the endcaps'.
std::vector<float> default_constants(Constant constant);

}  // namespace fedreco::ecal
