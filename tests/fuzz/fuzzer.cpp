// The entry points of libFuzzer. FEDRECO_FUZZ_TARGET names the target, and FEDRECO_FUZZ_SEEDS a folder for its seeds.

#include <cstdlib>
#include <fstream>

#include "core/runtime/backend.hpp"
#include "fuzz/targets.hpp"

namespace {

const fedreco::fuzz::Target& chosen_target() {
  static const fedreco::Backend backend(1);
  static const std::vector<fedreco::fuzz::Target> targets = fedreco::fuzz::all_targets();
  static const char* const name = std::getenv("FEDRECO_FUZZ_TARGET");
  for (const auto& target : targets) {
    if (name != nullptr && target.name == name) return target;
  }
  throw std::invalid_argument("FEDRECO_FUZZ_TARGET names no target");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  const char* folder = std::getenv("FEDRECO_FUZZ_SEEDS");
  for (int number = 0; const fedreco::fuzz::Input& seed : chosen_target().seeds()) {
    if (folder == nullptr) break;
    std::ofstream(std::string(folder) + "/seed-" + std::to_string(number++))
        .write(reinterpret_cast<const char*>(seed.data()), std::ssize(seed));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_target().run(std::as_bytes(std::span(data, size)));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
