#include "sim/simulator.hpp"
#include "support/damage.hpp"
#include "support/job_runner.hpp"
#include "support/schedules.hpp"

namespace fedreco {
namespace {

class Races : public testing::TestWithParam<std::string> {};

TEST_P(Races, TeamsOfAnySizeGiveTheBitsOfTheOtherScheduleEveryTime) {
  JobRunner expected(job_of(GetParam()), builtin_conditions(), {});
  const sim::Simulator simulator({.pileup = 4, .seed = 11});
  sim::Random random(11, 0);
  std::vector<Fragments> events(2);
  const daq::FedAssignment usual;
  for (std::size_t index = 0; index < events.size(); ++index) {
    for (const daq::RawFragment& fragment : simulator.event(index).raw.fragments) {
      // Few enough for teams that outnumber the cores.
      if (usual.detector_of(fragment) != expected.detector() || random.below(4) == 0) continue;
      events[index].push_back(index == 0 ? fragment : randomly_damaged(fragment, random));
    }
  }
  const BlockInput input = expected.block(events);
  expected.process(input);

  for (const int size : Backend::is_gpu() ? std::vector{32, 64, 256} : std::vector{2, 3, 5}) {
    JobRunner teams(job_of(GetParam()), builtin_conditions(), {Schedule::teams, size, {}, true});
    for (int repeat = 0; repeat < 12 / std::min(size, 6); ++repeat) {
      teams.process(input);
      for (std::size_t event = 0; event < events.size(); ++event)
        ASSERT_TRUE(teams.bytes(event) == expected.bytes(event)) << size << " threads, repeat " << repeat;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Races, testing::Values("vertices", "ecal", "hcal"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fedreco
