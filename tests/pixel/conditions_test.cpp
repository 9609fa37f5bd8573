#include <gtest/gtest.h>

#include <functional>
#include <limits>

#include "core/input_error.hpp"
#include "sim/pixel_detector.hpp"

namespace fedreco::pixel {
namespace {

std::string refusal(const std::function<void(std::vector<CabledRoc>&)>& spoil) {
  Cabling cabling = sim::pixel_cabling();
  spoil(cabling.rocs);
  try {
    cabling.validate();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(PixelConditions, CablingIsRefusedWithTheRocAndTheCause) {
  EXPECT_EQ(refusal([](auto&) {}), "");
  EXPECT_EQ(refusal([](auto& rocs) { rocs.clear(); }), "the cabling has no ROC");
  EXPECT_EQ(refusal([](auto& rocs) { rocs[1].link = 49; }), "FED 1200, link 49, ROC 2: link 49 is outside 1 to 48");
  EXPECT_EQ(refusal([](auto& rocs) { rocs[1].roc = 1; }), "FED 1200, link 1, ROC 1: it is listed twice");
  EXPECT_EQ(refusal([](auto& rocs) { rocs[0].roc = 3; }), "FED 1200, link 1, ROC 3: its link has no ROC 1");
  EXPECT_EQ(refusal([](auto& rocs) { rocs[0].detid = 5; }), "FED 1200, link 1, ROC 1: 5 is not a pixel detid");
  EXPECT_EQ(refusal([](auto& rocs) { rocs[1].roc_in_module = 0; }),
            "FED 1200, link 1, ROC 2: ROC 0 of module 0 is cabled twice");
  EXPECT_EQ(refusal([](auto& rocs) { rocs[1].detid = 302055684; }),
            "FED 1200, link 1, ROC 2: 302055684 is not a detid of the Phase-1 detector, as the first is");
}

TEST(PixelConditions, FedsThatShareAModuleAreOneGroup) {
  Cabling cabling;
  for (const auto& [fed, module] : {std::pair{1, 0}, {3, 0}, {2, 1}, {5, 1}, {6, 2}, {8, 3}, {9, 3}})
    cabling.rocs.push_back({.fed = static_cast<std::uint16_t>(fed), .module = static_cast<std::uint16_t>(module)});
  std::vector<std::uint16_t> groups = cabling.fed_groups();
  groups.resize(11);
  EXPECT_EQ(groups, (std::vector<std::uint16_t>{0, 1, 1, 1, 1, 1, 6, 7, 8, 8, 10}));
}

TEST(PixelConditions, GainsMustBeFiniteAndComplete) {
  Gains gains = sim::pixel_gains();
  EXPECT_EQ(Gains::from_table(gains.to_table()).scale, gains.scale);
  gains.scale.gain_step = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THROW(Gains::from_table(gains.to_table()), InputError);
  gains = sim::pixel_gains();
  gains.pedestal_codes.pop_back();
  EXPECT_THROW(Gains::from_table(gains.to_table()), InputError);
  EXPECT_THROW(Gains::from_table(Thresholds{}.to_table()), InputError);
}

}  // namespace
}  // namespace fedreco::pixel
