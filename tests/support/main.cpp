#include <gtest/gtest.h>

#include "core/runtime/backend.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  // Enough for the largest team that the tests form on a CPU, whatever the number of cores.
  const fedreco::Backend backend(8);
  return RUN_ALL_TESTS();
}
