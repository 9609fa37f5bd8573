#include <set>

#include "ecal/dcc_format.hpp"
#include "ecal/flags.hpp"
#include "ecal/packer.hpp"
#include "support/damage.hpp"
#include "support/ecal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/schedules.hpp"

namespace fedreco::ecal {
namespace {

using enum ErrorType;
using Ids = std::vector<std::uint32_t>;
using Types = std::vector<ErrorType>;

constexpr daq::EventHeader header{.run = 172409, .event = 0x123, .bx = 0x456, .orbit = 0x01020304};

Digi pulse_in(int crystal, const std::array<int, sample_count>& gain_ids = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1}) {
  constexpr std::array adcs{195, 229, 215, 223, 225, 210, 206, 224, 200, 201};
  Digi digi{static_cast<std::uint32_t>(crystal), {}};
  for (int i = 0; i < sample_count; ++i)
    digi.samples.words[i] = Samples::word(gain_ids[i] == 0 ? 4095 : adcs[i], gain_ids[i]);
  return digi;
}

TEST(EcalPacker, WritesTheWordsOfCmsswsSimulation) {
  const auto fragments =
      pack(header, std::array{pulse_in(dense_index_of(838930950))}, EndcapMap::from_rules(), {Dialect::simulation});
  const auto words = values_in<std::uint64_t>(fragments.at(27).bytes);
  EXPECT_EQ(Words(words.begin(), words.begin() + 4),
            (Words{0x5100012345627418, 0x0102A17900000026, 0x0200000000000000, 0x0300000101020304}));
  EXPECT_EQ(Words(words.end() - 5, words.end()), (Words{0xC0040122A4560A07, 0xD0D710E5D0C30052, 0xD0CE10D2D0E110DF,
                                                        0xC00010C9D0C810E0, 0xA000002600000000}));
  EXPECT_EQ(fragments.at(10).bytes.size(), 272);
  EXPECT_EQ(fragments.at(0).bytes.size(), 416);
}

/// DCC 28, with three crystals in each of towers 2 and 9, and all of tower 5.
class EcalUnpacker : public ScheduleTest {
 protected:
  static constexpr int dcc = 28;
  static constexpr std::size_t tcc = 9;
  static constexpr std::size_t srp = 27;
  static constexpr std::size_t second = 33;
  static constexpr std::size_t fifth = second + 10;
  static constexpr std::size_t ninth = fifth + 76;

  EcalUnpacker() {
    for (int crystal = 0; crystal < crystal_count; ++crystal)
      by_address[conditions.map.electronics_of(crystal).index()] = crystal;
    for (const int tower : {2, 5, 9}) {
      for (int place = 0; place < tower_crystals; place += tower == 5 ? 1 : 9)
        digis.push_back(pulse_in(by_address[ElectronicsId{dcc, tower, 1, 1}.index() + place]));
    }
  }

  [[nodiscard]] daq::RawFragment fragment(const PackerOptions& options = {}) const {
    return pack(header, digis, conditions.map, options).at(dcc - 1);
  }

  /// The detids of all digis except those from `first` up to `end`.
  [[nodiscard]] Ids ids_without(std::size_t first = 0, std::size_t end = 0) const {
    Ids ids;
    for (std::size_t i = 0; i < digis.size(); ++i) {
      if (i < first || i >= end) ids.push_back(raw_ids()[digis[i].crystal]);
    }
    return ids;
  }

  [[nodiscard]] JobRunner unchecked(const Tuning& tuning = GetParam()) const {
    JobConfig config = job_of("ecal");
    config.check_crc = false;
    return {config, stored(conditions), tuning};
  }

  static Types types(const JobRunner& runner, std::size_t event) {
    return members_of<ErrorType>(runner.errors("ecal/errors", event), &ErrorRecord::type);
  }
  static Ids ids(const JobRunner& runner, std::size_t event) {
    return runner.values<std::uint32_t>("ecal/digis", "detid", event);
  }

  Conditions conditions;
  std::map<int, int> by_address;
  std::vector<Digi> digis;
};

TEST_P(EcalUnpacker, RecordsEachFaultAndKeepsWhatCanBeTrusted) {
  struct Case {
    const char* name;
    daq::RawFragment fragment;
    Types errors;
    Ids digis;
  };
  const auto with = [&](std::size_t word, unsigned lowest, unsigned count, std::uint64_t value,
                        const PackerOptions& options = {}) {
    return edited(fragment(options), [&](Words& words) { set_field(words[word], lowest, count, value); });
  };
  const auto without = [&](std::size_t first, std::size_t end, const std::function<void(Words&)>& also = {}) {
    return edited(fragment(), [&](Words& words) {
      words.erase(words.begin() + first, words.begin() + end);
      set_field(words[1], 0, 24, words.size());
      if (also) also(words);
    });
  };
  const auto with_gains = [&](const std::array<int, sample_count>& gain_ids) {
    std::vector<Digi> own = digis;
    own[1] = pulse_in(static_cast<int>(own[1].crystal), gain_ids);
    return pack(header, own, conditions.map).at(dcc - 1);
  };
  const Ids all = ids_without();
  const PackerOptions monitors{.monitors = true};
  const std::vector<Case> cases{
      {"sound", fragment(), {}, all},
      {"simulated", fragment({Dialect::simulation}), {}, all},
      {"monitors", fragment(monitors), {}, all},
      {"monitors on a physics trigger", with(0, 56, 4, 1, monitors), {}, all},
      {"monitor of length 0", with(ninth + 10, 48, 9, 0, monitors), {tower_length}, all},
      {"monitor with a wrong id", with(ninth + 10, 0, 7, 3, monitors), {tower_id}, all},
      {"monitors missing", with(0, 56, 4, 2), {block_overrun}, all},
      {"length 0", with(fifth, 48, 9, 0), {tower_length}, ids_without(3, 31)},
      {"short in full readout", with(fifth, 48, 9, 73), {tower_length}, ids_without(3, 31)},
      {"length past the trailer", with(ninth, 48, 9, 11), {block_overrun}, ids_without(28, 31)},
      {"tower id", with(fifth, 0, 7, 6), {tower_id}, ids_without(3, 28)},
      {"tower id in simulation", with(fifth, 0, 7, 6, {Dialect::simulation}), {tower_id, tower_id}, ids_without(3, 31)},
      {"missing tower", without(second, fifth), {tower_id}, ids_without(0, 3)},
      {"tower's crossing", with(second, 16, 12, 1), {tower_synchronisation}, ids_without(0, 3)},
      {"tower's trigger", with(ninth, 32, 12, 0x123), {tower_synchronisation}, ids_without(28, 31)},
      {"sample count", with(second, 8, 7, 9), {tower_sample_count}, ids_without(0, 3)},
      {"strip, suppressed", with(second + 4, 0, 3, 7), {zero_suppressed_id}, ids_without(1, 3)},
      {"falling ids", with(second + 7, 0, 3, 1), {zero_suppressed_id}, ids_without(2, 3)},
      {"strip, full", with(fifth + 4, 0, 3, 0), {crystal_id}, ids_without(4, 5)},
      {"xtal, full", with(fifth + 7, 4, 3, 5), {crystal_id}, ids_without(5, 6)},
      {"forced suppression",
       edited(with(fifth + 4, 0, 3, 0), [](Words& words) { set_field(words[4], 16, 4, 15); }),
       {zero_suppressed_id},
       ids_without(4, 28)},
      {"timed-out channel",
       without(second, fifth, [](Words& words) { set_field(words[4], 4, 4, 2); }),
       {dcc_channel_status},
       ids_without(0, 3)},
      {"unannounced tower", with(4, 32, 4, 7), {unread_words}, ids_without(28, 31)},
      {"TCC id", with(tcc, 0, 8, 3), {tcc_block}, all},
      {"TCC crossing", with(tcc, 16, 12, 3), {tcc_block}, all},
      {"TCC disabled", without(tcc, srp, [](Words& words) { set_field(words[3], 40, 4, 1); }), {}, all},
      {"SRP timed out", without(srp, second, [](Words& words) { set_field(words[3], 36, 4, 2); }), {srp_block}, all},
      {"SRP trigger", with(srp, 32, 12, 3), {srp_block}, {}},
      {"SRP count", with(srp, 48, 7, 67), {srp_block}, {}},
      {"ends in the TCC", without(tcc + 5, ninth + 10), {block_overrun}, {}},
      {"empty event", without(3, ninth + 10), {dcc_empty_event}, {}},
      {"DCC length", with(1, 0, 24, 99), {dcc_length}, {}},
      {"trigger type", with(0, 56, 4, 3), {dcc_trigger_type}, {}},
      {"FED id", with(0, 8, 12, 629), {header_fed_id}, {}},
      {"saturation", with_gains({1, 1, 1, 2, 0, 0, 0, 0, 0, 3}), {}, all},
      {"early saturation", with_gains({1, 1, 0, 0, 0, 0, 0, 3, 3, 3}), {gain_zero}, ids_without(1, 2)},
      {"short saturation", with_gains({1, 1, 1, 1, 0, 0, 3, 3, 3, 3}), {gain_zero}, ids_without(1, 2)},
      {"gain back after five", with_gains({1, 1, 1, 1, 2, 2, 2, 2, 2, 1}), {}, all},
      {"gain back after four", with_gains({1, 1, 1, 1, 2, 2, 2, 2, 1, 1}), {gain_switch}, ids_without(1, 2)},
  };
  std::vector<Fragments> events(1);  // The first event has no ECAL fragments.
  for (const Case& own : cases) events.push_back({own.fragment});
  JobRunner runner = unchecked();
  runner.process(runner.block(events));
  EXPECT_EQ(std::pair(types(runner, 0), ids(runner, 0)), std::pair(Types{}, Ids{}));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(types(runner, i + 1), cases[i].errors) << cases[i].name;
    EXPECT_EQ(ids(runner, i + 1), cases[i].digis) << cases[i].name;
  }
  runner.process(runner.block({{}, {}}));
  EXPECT_EQ(runner["ecal/rechits"].offsets.back(), 0);
}

TEST_P(EcalUnpacker, GivesTheSameOnRandomDamageInEverySchedule) {
  sim::Random random(6, 0);
  digis.push_back(pulse_in(barrel_count + 50));
  const Fragments sound = pack(header, digis, conditions.map);
  const int endcap = conditions.map.electronics_of(barrel_count + 50).dcc;
  std::vector<Fragments> events;
  for (int i = 0; i < 150; ++i) events.push_back({randomly_damaged(sound.at((i % 3 == 0 ? endcap : dcc) - 1), random)});
  JobRunner runner = unchecked();
  JobRunner other = unchecked(other_schedule(GetParam()));
  runner.process(runner.block(events));
  other.process(other.block(events));
  for (std::size_t event = 0; event < events.size(); ++event)
    ASSERT_EQ(runner.bytes(event), other.bytes(event)) << event;
  EXPECT_TRUE(runner.is_all_finite());
  const auto found = runner["ecal/errors"].values<std::uint16_t>("type");
  EXPECT_GE(std::set(found.begin(), found.end()).size(), 10);
}

FEDRECO_ON_EVERY_TEAM_SIZE(EcalUnpacker);

using EcalReadout = EcalUnpacker;

TEST_P(EcalReadout, ReadsEveryFedInFullReadout) {
  digis.clear();
  for (const auto& [address, crystal] : by_address) {
    digis.push_back(pulse_in(crystal));
    digis.back().samples.words.fill(Samples::word(200, 1));
    digis.back().samples.words[0] = Samples::word(crystal % 200, 1);
  }
  JobRunner runner(job_of("ecal"), stored(conditions), GetParam());
  runner.process(runner.block({pack(header, digis, conditions.map, {.full_readout = true})}));
  EXPECT_EQ(types(runner, 0), Types{});
  ASSERT_EQ(ids(runner, 0), ids_without());
  const auto adcs = runner["ecal/digis"].values<std::uint16_t>("adc");
  for (std::size_t row = 0; row < digis.size(); ++row) ASSERT_EQ(adcs[sample_count * row], digis[row].crystal % 200);
  EXPECT_EQ(runner["ecal/rechits"].rows(), crystal_count);
}

TEST_P(EcalReadout, FlagsAFitThatItsConditionsMakeImpossible) {
  conditions[Constant::pedestals].set(static_cast<int>(digis[1].crystal), std::array<float, 6>{200, 0, 200, 1, 200, 1});
  conditions[Constant::covariances].set(Subdetector::endcap, std::vector<float>(144, -1));
  digis.push_back(pulse_in(barrel_count + 50));
  JobRunner runner = unchecked();
  runner.process(runner.block({pack(header, digis, conditions.map)}));
  const auto records = runner.errors("ecal/errors", 0);
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(std::pair(records[0].type, records[0].detid), std::pair(zero_pedestal_width, raw_ids()[digis[1].crystal]));
  const CollectionBytes& hits = runner["ecal/rechits"];
  ASSERT_EQ(hits.rows(), digis.size());
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    const bool must_fail = row == 0 || row == 2;  // The endcap is read first.
    EXPECT_EQ((hits.values<std::uint32_t>("flags")[row] & flag::poor_reco) != 0, must_fail) << row;
    EXPECT_EQ(hits.values<float>("chi2")[row] == 0, must_fail) << row;
  }
  EXPECT_TRUE(runner.is_all_finite());
}

FEDRECO_ON_BOTH_SCHEDULES(EcalReadout);

}  // namespace
}  // namespace fedreco::ecal
