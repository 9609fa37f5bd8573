#pragma once

#include <string>

namespace fedreco::campaign {

/// The back end, SIMD instructions, compiler and build type, in one line.
std::string build_info();

}  // namespace fedreco::campaign
