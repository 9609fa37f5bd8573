#include "plan/build_info.hpp"

#include <fmt/format.h>

#include "core/runtime/backend.hpp"
#include "core/simd/lanes.hpp"

namespace fedreco {

std::string build_info() {
  const std::string simd = Backend::is_gpu() ? "" : fmt::format(", {} {} lanes", lanes::width, lanes::instruction_set);
  return fmt::format("{}{}, {}, commit {}", Backend::name(), simd, FEDRECO_COMPILER, build_commit());
}

}  // namespace fedreco
