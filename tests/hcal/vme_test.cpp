#include "hcal/hit.hpp"
#include "hcal/window_sum.hpp"
#include "sim/vme_response.hpp"
#include "support/crossings.hpp"
#include "support/damage.hpp"
#include "support/hcal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/schedules.hpp"

namespace fedreco::hcal {
namespace {

TEST(WindowSum, HasCmsswsContainment) {
  const std::array<std::array<float, 4>, 2> expected{{{1.174, 1.169, 1.140, 1.117}, {1.0245, 1.0242, 1.0209, 1.0180}}};
  const std::array methods{window_sum(Subdetector::barrel, {}, hpd_shape_number, Windows{}.central_phase),
                           window_sum(Subdetector::outer, {}, hpd_shape_number, outer_phase)};
  for (int method = 0; method < 2; ++method) {
    for (float in_window = 1; const float factor : expected.at(method)) {
      EXPECT_NEAR(methods[method].containment.factor(in_window), factor, 6e-4);
      in_window *= 10;
    }
  }
}

class VmeHcal : public ScheduleTest {
 protected:
  using Adcs = std::vector<std::uint8_t>;
  using Faults = std::vector<ErrorType>;
  static constexpr daq::EventHeader event{.event = 0x1299D, .bx = 2762, .orbit = 5};
  static constexpr CellId barrel{Subdetector::barrel, 3, 7, 1};
  static constexpr CellId outer{Subdetector::outer, 3, 7, 4};
  static constexpr CellId forward{Subdetector::forward, 30, 7, 2};
  static constexpr std::uint32_t tower = 0x4A002187;
  static constexpr EventKey in_2010{{146428, 1}, 0, Origin::recorded};
  static constexpr EventKey in_2011{{180250, 1}, 0, Origin::recorded};
  static constexpr EventKey in_2016{{280000, 1}, 0, Origin::recorded};

  static ChannelData channel(int number, const Adcs& adcs = {3, 3, 3, 3, 28, 18, 8, 5, 3, 3}) {
    return {.flavour = Flavour::qie8, .fibre = 8, .channel = number, .adcs = adcs, .first_capid = 1};
  }

  /// In three spigots of FED 700, fibre 8 reads a cell of HB, HO and HF, and site 6 has a tower.
  static Conditions vme_conditions() {
    Conditions conditions = conditions_with({});
    for (int spigot = 0; spigot < 3; ++spigot) {
      for (int number = 0; CellId cell : {barrel, outer, forward}) {
        cell.iphi += 2 * spigot;
        conditions.map.electronics_ids.push_back(VmeAddress{0, spigot, 8, number++}.raw());
        conditions.map.detids.push_back(cell.raw());
      }
      conditions.map.electronics_ids.push_back(VmeAddress{0, spigot, 6, 3, true}.raw());
      conditions.map.detids.push_back(tower);
    }
    return conditions;
  }

  static daq::RawFragment packed(const std::vector<ChannelData>& channels, int version = 5) {
    return pack_vme(700, event, std::array{HtrData{0, channels, 4, version}});
  }

  void run(const std::vector<Fragments>& events, const EventKey& key = in_2011) {
    runner = std::make_unique<JobRunner>(config, stored(conditions), GetParam(), key);
    runner->process(runner->block(events));
    EXPECT_TRUE(runner->is_all_finite());
  }
  template <class T>
  [[nodiscard]] std::vector<T> digis(const char* column, std::size_t index = 0) const {
    return runner->values<T>("hcal/digis", column, index);
  }
  template <class T = float>
  [[nodiscard]] std::vector<T> hits(const char* column, std::size_t index = 0) const {
    return runner->values<T>("hcal/rechits", column, index);
  }
  [[nodiscard]] Faults faults(std::size_t index = 0) const {
    return members_of<ErrorType>(runner->errors("hcal/errors", index), &ErrorRecord::type);
  }

  JobConfig config = job_of("hcal");
  Conditions conditions = vme_conditions();
  std::unique_ptr<JobRunner> runner;
};

TEST_P(VmeHcal, ReadsBothFormatsAlike) {
  const Adcs twelve{3, 3, 3, 3, 28, 18, 8, 5, 3, 3, 4, 127};
  ChannelData long_form = channel(2, {1, 2, 3, 4, 50, 6, 7});
  long_form.flavour = Flavour::long_qie8;
  const std::vector<ChannelData> channels{{Flavour::trigger, 6, 3, {0, 1, 200, 0}, 2}, channel(0, twelve), long_form};
  run({{packed(channels, 5)}, {packed(channels, 6)}});
  for (const std::size_t index : {0, 1}) {
    EXPECT_EQ(faults(index), Faults{});
    EXPECT_EQ(digis<std::uint32_t>("detid", index), (std::vector{tower, barrel.raw(), forward.raw()}));
    EXPECT_EQ(digis<std::uint8_t>("fiber", index), (Adcs{6, 8, 8}));
    EXPECT_EQ(digis<std::int8_t>("spigot", index), (std::vector<std::int8_t>{0, 0, 0}));
    EXPECT_EQ(digis<std::int32_t>("soi", index), (std::vector{2, 4, 4}));
    EXPECT_EQ(digis<std::int32_t>("first_sample", index), (std::vector{0, 4, 16}));
    EXPECT_EQ(runner->values<std::uint8_t>("hcal/samples", "adc", index),
              (Adcs{0, 1, 200, 0, 3, 3, 3, 3, 28, 18, 8, 5, 3, 3, 4, 127, 1, 2, 3, 4, 50, 6, 7}));
    EXPECT_EQ(hits<std::uint32_t>("flags", index), (std::vector{flag::summed, flag::summed}));
  }
  EXPECT_EQ(digis<std::uint8_t>("flavour", 0), (Adcs{4, 6, 6}));
  EXPECT_EQ(digis<std::uint8_t>("flavour", 1), (Adcs{4, 5, 6}));
  EXPECT_EQ(runner->values<std::uint8_t>("hcal/samples", "capid", 0),
            runner->values<std::uint8_t>("hcal/samples", "capid", 1));
  EXPECT_EQ(hits("energy", 0), hits("energy", 1));
  EXPECT_EQ(hits("time", 0), hits("time", 1));
}

TEST_P(VmeHcal, RecordsEachFaultAndReadsTheOtherSpigots) {
  using enum ErrorType;
  struct Case {
    const char* name;
    std::size_t at;  ///< The 16-bit word to change.
    std::uint16_t flipped_bits;
    Faults faults;
    std::vector<std::int8_t> spigots;  ///< Those of the digis.
    int version = 5;
  };
  // Each block has 30 words, or 26 in format 6. The changes are to the second spigot.
  constexpr std::size_t spigot_word = 14;
  constexpr std::size_t block = 48 + 30;
  constexpr std::size_t short_block = 48 + 26;
  const std::vector<Case> cases{{"sound", 0, 0, {}, {0, 1, 2}},
                                {"optical error", block + 2, 0x40, {}, {0, 1, 2}},
                                {"technical triggers", block + 7, 0x8000, {}, {0, 2}},
                                {"not present", spigot_word, 0x4000, {spigot_status}, {0, 2}},
                                {"truncated", spigot_word, 0x800, {spigot_status}, {0, 1, 2}},
                                {"receiver error", spigot_word + 1, 1, {spigot_status}, {0, 1, 2}},
                                {"crc", spigot_word, 0x400, {htr_crc}, {0, 2}},
                                {"past the trailer", spigot_word, 0x200, {htr_size, htr_size}, {0}},
                                {"last spigot too short", spigot_word + 2, 0xA, {htr_size, unread_words}, {0, 1}},
                                {"too many precision words", block + 26, 0x20, {htr_size}, {0, 2}},
                                {"too many trigger words", block + 5, 0x2000, {htr_size}, {0, 2}},
                                {"empty event", block + 2, 4, {htr_empty}, {0, 2}},
                                {"busy", block + 2, 2, {htr_warning}, {0, 1, 2}},
                                {"overflow", block + 2, 1, {htr_warning}, {0, 1, 2}},
                                {"histogram", block + 2, 0x2000, {unsupported_format}, {0, 2}},
                                {"old header", block + 2, 0x8000, {unsupported_format}, {0, 2}},
                                {"version 4", block + 4, 0x1000, {unsupported_format}, {0, 2}},
                                {"event number", block + 1, 1, {htr_header}, {0, 1, 2}},
                                {"trailer", block + 28, 1, {htr_header}, {0, 1, 2}},
                                {"error bit", block + 10, 0x400, {channel_link}, {0, 1, 2}},
                                {"not valid", block + 10, 0x200, {channel_link}, {0, 1, 2}},
                                {"capid", block + 10, 0x80, {channel_capid}, {0, 1, 2}},
                                {"header's link error", short_block + 8, 0x800, {channel_link}, {0, 1, 2}, 6},
                                {"other flavour", short_block + 8, 0x1000, {unsupported_format}, {0, 2}, 6},
                                {"no header", short_block + 8, 0x8000, {stray_samples}, {0, 2}, 6},
                                {"other fibre", short_block + 8, 4, {unmapped_channel}, {0, 1, 2}, 6}};
  std::vector<Fragments> events;
  for (const Case& own : cases) {
    const auto htr = [&](int spigot) { return HtrData{spigot, {channel(0)}, 4, own.version}; };
    events.push_back({edited(pack_vme(700, event, std::array{htr(0), htr(1), htr(2)}), [&](Words& words) {
      words[own.at / 4] ^= std::uint64_t{own.flipped_bits} << 16 * (own.at % 4);
    })});
  }
  events.push_back({edited(events.front().front(), [](Words& words) { words.resize(12); })});
  config.check_crc = false;
  run(events);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(faults(i), cases[i].faults) << cases[i].name;
    EXPECT_EQ(digis<std::int8_t>("spigot", i), cases[i].spigots) << cases[i].name;
    const bool loses_hit = std::ranges::any_of(cases[i].faults, [](ErrorType type) {
      return type == channel_link || type == channel_capid || type == unmapped_channel;
    });
    EXPECT_EQ(hits("energy", i).size(), cases[i].spigots.size() - (loses_hit ? 1 : 0)) << cases[i].name;
  }
  EXPECT_EQ(faults(cases.size()), Faults{vme_header});
}

TEST_P(VmeHcal, GivesNoHitForAMarkedChannelAndNoEnergyForAStuckOne) {
  ChannelData marked = channel(1);
  marked.is_marked = true;
  run({{packed({channel(0, Adcs(10, 100)), marked, channel(2)})}});
  EXPECT_EQ(digis<std::uint8_t>("marked"), (Adcs{0, 1, 0}));
  EXPECT_EQ(hits<std::uint32_t>("detid"), (std::vector{barrel.raw(), forward.raw()}));
  EXPECT_EQ(hits<std::uint32_t>("flags"), (std::vector{flag::summed | flag::stuck, flag::summed}));
  EXPECT_EQ(hits("energy").front(), 0);
}

TEST_P(VmeHcal, SumsTheWindowsOfTheYear) {
  for (const CellId cell : {barrel, outer, forward}) {
    conditions[Constant::pedestals].add(cell.raw(), std::array<double, 5>{0.5, 0.5, 0.5, 0.5, 0});
    conditions[Constant::gains].add(cell.raw(), std::array<double, 4>{2, 2, 2, 2});
    std::array<double, 32> nominal{};
    std::fill(nominal.begin() + 16, nominal.end(), 1);
    conditions[Constant::qie].add(cell.raw(), nominal);
  }
  // The charges above the pedestal are then 0, 0, 0, 0, 5, 3, 1, 1, 0 and 0 fC.
  const Adcs adcs{1, 1, 1, 1, 6, 4, 2, 2, 1, 1};
  const Fragments all{packed({channel(0, adcs), channel(1, adcs), channel(2, adcs)})};
  run({all}, in_2011);
  EXPECT_NEAR(hits("energy")[0], 2 * 8 * 1.1725, 0.02);
  EXPECT_NEAR(hits("energy")[1], 2 * 10 * 1.0242, 0.002);
  EXPECT_EQ(hits("energy")[2], 2 * 5);
  // The peak is at 1.375, between two points of each table.
  EXPECT_NEAR(hits("time")[0], (20.5925 + 21.2425) / 2 - 10, 1e-3);
  EXPECT_NEAR(hits("time")[1], (20.5925 + 21.2425) / 2 - 16, 1e-3);
  EXPECT_NEAR(hits("time")[2], (23.935 + 24.055) / 2, 1e-3);
  run({all}, in_2010);
  EXPECT_NEAR(hits("energy")[0], 2 * 10 * 1.0242, 0.002);
  EXPECT_EQ(hits("energy")[2], 2 * 8);
}

TEST_P(VmeHcal, GivesEachCellOneEqualHitWhicheverCrateReadsIt) {
  BoardData board{.crate = 24, .slot = 1, .presamples = 4};
  for (int number = 0; const CellId cell : {barrel, outer, forward}) {
    channel(number).append_to(board.words);
    conditions.map.electronics_ids.push_back(Address{24, 1, 8, number++}.raw());
    conditions.map.detids.push_back(cell.raw());
  }
  const daq::RawFragment utca = pack(1100, event, {&board, 1});
  const daq::RawFragment vme = packed({channel(0), channel(1), channel(2)}, 6);
  const daq::RawFragment other_vme =
      packed({channel(0, Adcs(10, 3)), channel(1, Adcs(10, 3)), channel(2, Adcs(10, 3))}, 6);
  run({{utca}, {vme}, {other_vme, utca}}, in_2016);
  EXPECT_EQ(hits<std::uint32_t>("detid"), (std::vector{barrel.raw(), outer.raw(), forward.raw()}));
  EXPECT_GE(hits("chi2").front(), 0);  // It comes from MAHI.
  for (const std::size_t index : {1, 2}) {
    for (const char* column : {"energy", "time", "chi2"}) EXPECT_EQ(hits(column, index), hits(column)) << column;
    EXPECT_EQ(faults(index), Faults{});
  }
  EXPECT_EQ(digis<std::int8_t>("spigot", 2), (std::vector<std::int8_t>{0, 0, 0, -1, -1, -1}));
}

TEST_P(VmeHcal, RecoversTheSimulatedEnergies) {
  sim::Random random(3, 0);
  const sim::VmeEvent simulated =
      sim::VmeResponse().event(simulate_crossings({60, true, sim::Process::dijet}, 60, random), random);
  conditions.map = ElectronicsMap::from_run1_rules();
  run({simulated.fragments(event)}, {.at = {1, 1}, .simulated_era = daq::Era::run1});
  EXPECT_EQ(faults(), Faults{});
  ASSERT_EQ(hits<std::uint32_t>("detid"), simulated.truth.detid);
  const std::vector<float> energies = hits("energy");
  std::map<Subdetector, std::pair<double, double>> sums;
  for (std::size_t i = 0; i < energies.size(); ++i) {
    if (simulated.truth.energy[i] < 1) continue;
    auto& [found, deposited] = sums[subdetector_of(simulated.truth.detid[i])];
    found += energies[i];
    deposited += simulated.truth.energy[i];
  }
  EXPECT_EQ(sums.size(), 4);
  for (const auto& [part, sum] : sums) EXPECT_NEAR(sum.first / sum.second, 1, part == Subdetector::outer ? 0.1 : 0.02);
}

FEDRECO_ON_EVERY_SCHEDULE(VmeHcal);

}  // namespace
}  // namespace fedreco::hcal
