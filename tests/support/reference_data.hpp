#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace fedreco {

inline std::filesystem::path reference_data() {
  const char* given = std::getenv("FEDRECO_TEST_DATA");
  return given != nullptr ? given : FEDRECO_DEFAULT_TEST_DATA;
}

/// Skips only where the whole folder is absent: a file missing from it fails the test.
template <class Base = testing::Test>
class WithReferenceData : public Base {
 protected:
  void SetUp() override {
    if (!std::filesystem::is_directory(reference_data())) GTEST_SKIP() << "no reference data in " << reference_data();
  }
};

}  // namespace fedreco
