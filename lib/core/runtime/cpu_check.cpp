#include "core/runtime/cpu_check.hpp"

#include <unistd.h>

#include <cstdio>

namespace fedreco {

#ifdef __x86_64__
namespace {

// Compiled for the first x86-64, whatever the rest is. Inline functions would not be, so there are only calls into C.
[[maybe_unused, gnu::target("arch=x86-64")]] void require(bool is_supported, const char* name) {
  if (is_supported) return;
  std::fprintf(stderr,
               "fedreco: error: this build needs a CPU with %s, and this one has none. Build on this machine, or for "
               "it with -DFEDRECO_ARCH=...\n",
               name);
  _exit(1);
}

[[gnu::constructor(101), gnu::target("arch=x86-64")]] void check_instruction_sets() {
  __builtin_cpu_init();
#define FEDRECO_REQUIRE(name) require(__builtin_cpu_supports(name), name)
#ifdef __AVX512F__
  FEDRECO_REQUIRE("avx512f");
#endif
#ifdef __AVX512VL__
  FEDRECO_REQUIRE("avx512vl");
#endif
#ifdef __AVX512VNNI__
  FEDRECO_REQUIRE("avx512vnni");
#endif
#ifdef __AVX512VBMI2__
  FEDRECO_REQUIRE("avx512vbmi2");
#endif
#ifdef __AVX2__
  FEDRECO_REQUIRE("avx2");
#endif
#ifdef __AVX__
  FEDRECO_REQUIRE("avx");
#endif
#ifdef __FMA__
  FEDRECO_REQUIRE("fma");
#endif
#ifdef __BMI2__
  FEDRECO_REQUIRE("bmi2");
#endif
#ifdef __GFNI__
  FEDRECO_REQUIRE("gfni");
#endif
#ifdef __SSE4A__
  FEDRECO_REQUIRE("sse4a");
#endif
#ifdef __SSE4_2__
  FEDRECO_REQUIRE("sse4.2");
#endif
}

}  // namespace

void require_cpu() { check_instruction_sets(); }
#else
void require_cpu() {}
#endif

}  // namespace fedreco
