#include "plan/build_info.hpp"

#include <fmt/format.h>

#include "core/runtime/backend.hpp"
#include "core/simd/lanes.hpp"
#include "io/store/format.hpp"

namespace fedreco {

std::string build_info() {
  const std::string simd = Backend::is_gpu() ? "" : fmt::format(", {} {} lanes", lanes::width, lanes::instruction_set);
  return fmt::format("{}{}, {}, commit {}", Backend::name(), simd, FEDRECO_COMPILER, build_commit());
}

std::string version_line() { return fmt::format("fedreco {} ({})", io::fedreco_version(), build_info()); }

}  // namespace fedreco
