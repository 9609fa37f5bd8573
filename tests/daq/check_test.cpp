#include <random>

#include "daq/collect_errors.hpp"
#include "io/store/event_columns.hpp"
#include "support/blocks.hpp"
#include "support/schedules.hpp"

namespace fedreco::daq {
namespace {

using Found = std::vector<std::pair<int, ErrorType>>;

RawFragment sound(std::uint16_t fed, std::uint64_t counter = 5, std::size_t words = 6) {
  std::vector<std::uint32_t> payload(words);
  std::mt19937 random(fed);
  for (std::uint32_t& word : payload) word = random();
  return make_fragment(fed, {.event = counter}, payload);
}

class FedChecks : public ScheduleTest {
 protected:
  /// The event stands between two sound ones, which must stay without records.
  static Found faults(const Fragments& event, Checks checks = {}) {
    const ExecSpace exec;
    Arena pinned(Memory::pinned, true);
    Workspace workspace(GetParam());
    const FedBlock block = make_block({{sound(1, 4)}, event, {sound(1, 6)}}, pinned);
    collect_errors(exec, "errors", upload_and_check(exec, block, checks, workspace), NoPayloadErrors{}, workspace);
    const CollectionBytes errors = workspace.to_host(exec, workspace.products(exec).at(0));
    exec.fence();
    const io::EventErrors records = io::error_records(errors);
    EXPECT_TRUE(records.at(0).empty() && records.at(2).empty());
    Found found;
    for (const ErrorRecord& record : records.at(1)) found.emplace_back(record.fed, record.type);
    return found;
  }
};

TEST_P(FedChecks, PassSoundFragmentsOfAnyLength) {
  Fragments event{{0, {}}};
  for (std::uint16_t fed = 1; fed < 70; ++fed)
    event.push_back(sound(fed, 5, std::size_t{fed - 1U} * (fed < 60 ? 2 : 100)));
  EXPECT_EQ(faults(event), Found{});
}

TEST_P(FedChecks, SeeAFlippedBitInAnyWordUnlessToldNotTo) {
  Fragments event;
  Found expected;
  for (std::uint16_t fed = 1; fed <= 64; ++fed) {
    event.push_back(flipped(sound(fed, 5, 128), fed, std::uint64_t{1} << (fed - 1U)));
    expected.emplace_back(fed, ErrorType::crc_mismatch);
  }
  EXPECT_EQ(faults(event), expected);
  EXPECT_EQ(faults(event, {.crc = false}), Found{});
}

TEST_P(FedChecks, NameEachFaultOfHeaderAndTrailer) {
  const Fragments event{flipped(sound(1), 0, 1ULL << 60U),
                        flipped(sound(2), 0, 1U << 19U),
                        flipped(sound(3), -1, 1ULL << 63U),
                        flipped(sound(4), -1, 1ULL << 55U),
                        flipped(sound(5), -1, 1U << 2U),
                        flipped(sound(6), -1, 1U << 14U),
                        flipped(sound(7), -1, 1U << 15U),
                        {8, std::vector<std::byte>(8)},
                        {9, std::vector<std::byte>(21)},
                        sound(10),
                        sound(10)};
  using E = ErrorType;
  EXPECT_EQ(faults(event, {.crc = false}), (Found{{1, E::header_marker},
                                                  {2, E::header_fed_id},
                                                  {3, E::trailer_marker},
                                                  {4, E::trailer_length},
                                                  {5, E::upstream_crc},
                                                  {6, E::link_damage},
                                                  {7, E::link_damage},
                                                  {8, E::malformed_fragment},
                                                  {9, E::malformed_fragment},
                                                  {10, E::repeated_fed}}));
}

TEST_P(FedChecks, LeaveFlagsSetDownstreamOutOfTheCrc) {
  EXPECT_EQ(faults({flipped(sound(1), -1, 0xC004)}),
            (Found{{1, ErrorType::upstream_crc}, {1, ErrorType::link_damage}}));
}

TEST_P(FedChecks, BlameTriggerCountersWithoutAMajority) {
  constexpr ErrorType wrong = ErrorType::trigger_counter_mismatch;
  EXPECT_EQ(faults({sound(1, 9), sound(2), sound(3), {4, {}}}), (Found{{1, wrong}}));
  EXPECT_EQ(faults({sound(1, 9), sound(2)}), (Found{{1, wrong}, {2, wrong}}));
  EXPECT_EQ(faults({sound(1, 9), sound(2)}, {.trigger_counters = false}), Found{});
}

FEDRECO_ON_EVERY_SCHEDULE(FedChecks);

}  // namespace
}  // namespace fedreco::daq
