#include <gtest/gtest.h>

#include <algorithm>

#include "fuzz/targets.hpp"
#include "io/file/input_file.hpp"
#include "sim/random.hpp"

namespace fedreco::fuzz {
namespace {

class Fuzz : public testing::TestWithParam<std::string> {
 protected:
  Target target = [] {
    const std::vector<Target> targets = all_targets();
    return *std::ranges::find(targets, GetParam(), &Target::name);
  }();
};

TEST_P(Fuzz, ReplaysTheCorpus) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/fuzz/corpus/" + target.name)) {
    const io::InputFile file(entry.path());
    EXPECT_NO_THROW(target.run(file.read(0, file.size(), "the input"))) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_P(Fuzz, HoldsUnderSeededMutations) {
  const std::vector<Input> seeds = target.seeds();
  for (int trial = 0; trial < (target.name == "binary_tables" ? 30 : 300); ++trial) {
    sim::Random random(1, trial);
    const auto place = [&](const Input& input) { return random.below(static_cast<int>(input.size())); };
    Input input = seeds[trial % seeds.size()];
    for (int changes = 1 + random.below(6); changes > 0 && !input.empty(); --changes) {
      const int kind = random.below(10);
      const int at = place(input);
      if (kind < 6) input[at] ^= std::byte{1} << random.below(8);
      if (kind == 6 || kind == 7) input[at] = input[place(input)];
      if (kind == 8) input.insert(input.begin() + at, 8, static_cast<std::byte>(random.below(256)));
      if (kind == 9) input.resize(at);
    }
    EXPECT_NO_THROW(target.run(input)) << "trial " << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn([] {
                           std::vector<std::string> names;
                           for (const Target& target : all_targets()) names.push_back(target.name);
                           return names;
                         }()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fedreco::fuzz
