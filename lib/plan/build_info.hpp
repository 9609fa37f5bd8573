#pragma once

#include <string>

namespace fedreco {

/// The back end, SIMD instructions, compiler, build type and commit, in one line.
std::string build_info();

/// What `fedreco --version` prints.
std::string version_line();

/// The git commit of the build. It ends with -dirty if the sources had changes, and is "unknown" if git cannot tell.
const char* build_commit();

}  // namespace fedreco
