#include <numeric>

#include "hcal/cell_maker.hpp"
#include "hcal/hit.hpp"
#include "sim/hcal_response.hpp"
#include "support/crossings.hpp"
#include "support/hcal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/schedules.hpp"

namespace fedreco::hcal {
namespace {

constexpr CellId barrel_cell{Subdetector::barrel, -10, 14, 1};

TEST(PulseShapes, AllRiseToOnePeakEarlyAndFallOff) {
  for (const int number : {101, 102, 103, 104, 105, 123, 124, 125, 201, 202, 203, 205, 206, 207, 208, 301}) {
    const PulseShape shape = pulse_shape(number);
    const auto* peak = std::ranges::max_element(shape);
    EXPECT_LT(peak - shape.begin(), 30) << number;
    EXPECT_TRUE(std::is_sorted(shape.begin(), peak)) << number;
    EXPECT_TRUE(std::is_sorted(peak, shape.end(), std::greater())) << number;
  }
  EXPECT_FALSE(is_known_shape(204));
}

TEST(HcalPulse, HasTheSharesOfCmsswsTemplate) {
  const PulseTables tables = PulseTables::of(207);
  const std::array on_time{0.000396, 0.661520, 0.216074, 0.058577, 0.025390, 0.013910, 0.008714};
  const std::array late{0.0, 0.391944, 0.436219, 0.091446, 0.034187, 0.017346, 0.010378};
  for (int k = 0; k < PulseTables::band; ++k) {
    EXPECT_NEAR(tables.rows[-PulseTables::least_delay * PulseTables::row_floats + k], on_time[k], 1e-6);
    EXPECT_NEAR(tables.rows[(10 - PulseTables::least_delay) * PulseTables::row_floats + k], late[k], 1e-6);
  }
}

TEST(HcalCell, ConvertsCountsAndAddsTheDarkCurrent) {
  Conditions conditions;
  conditions[Constant::pedestals].add(barrel_cell.raw(), std::array<double, 5>{3.25, 3, 3, 14.5, 1});
  conditions[Constant::widths].add(barrel_cell.raw(), std::array<double, 5>{0.5, 1, 1, 1, 1});
  conditions[Constant::response_corrections].add(barrel_cell.raw(), std::array{1.5});
  const Cell hpd = CellMaker(conditions).cell(barrel_cell.raw(), Chip::qie8);
  EXPECT_NEAR(hpd.pedestal[0], (2.75 + 0.49) / 0.912, 1e-5);
  EXPECT_NEAR(hpd.pedestal[3], (14.25 + 0.49) / 0.912, 1e-5);  // Halfway from 13.5 to 15.
  EXPECT_NEAR(hpd.width[0], 0.5 / 0.912, 1e-6);
  EXPECT_NEAR(hpd.gain[0], 0.19 * 1.5, 1e-6);
  const Cell sipm = CellMaker(conditions).cell(CellId{Subdetector::barrel, 1, 1, 4}.raw(), Chip::qie11);
  EXPECT_NEAR(sipm.pedestal[0], 17.3 + 25 * 0.015 / 0.804, 1e-5);
  EXPECT_NEAR(sipm.width[0], std::sqrt(1.5 * 1.5 + 25 * 0.015 * 40 / std::pow(0.804, 3)), 1e-5);
}

class HcalHits : public ScheduleTest {
 protected:
  /// Packs the channels of each event into one board, and returns the hits of each event.
  [[nodiscard]] std::vector<std::vector<Hit>> hits_of(const std::vector<std::vector<ChannelData>>& events,
                                                      const Tuning& tuning = GetParam()) const {
    std::vector<Fragments> packed;
    for (const auto& channels : events) {
      BoardData board{24, 1};
      board.presamples = 3;
      for (const ChannelData& channel : channels) channel.append_to(board.words);
      packed.push_back({pack(1100, {}, std::array{board})});
    }
    JobRunner runner(config, stored(conditions), tuning);
    runner.process(runner.block(packed));
    EXPECT_TRUE(runner.is_all_finite());
    const CollectionBytes& all = runner["hcal/rechits"];
    std::vector<std::vector<Hit>> hits(events.size());
    for (std::size_t event = 0; event < events.size(); ++event) {
      for (std::int64_t row = all.offsets[event]; row < all.offsets[event + 1]; ++row) {
        const auto real = [&](const char* column) { return all.values<float>(column)[row]; };
        hits[event].push_back({all.values<std::uint32_t>("detid")[row], real("energy"), real("energy_m0"), real("chi2"),
                               real("time"), all.values<std::uint32_t>("flags")[row]});
      }
    }
    return hits;
  }

  /// A pulse of 12 GeV.
  static ChannelData pulse(int count, int peak, int soi, Flavour flavour = Flavour::barrel) {
    ChannelData data{.flavour = flavour, .adcs = std::vector<std::uint8_t>(count, 1), .soi = soi};
    const std::array<std::uint8_t, 7> codes{105, 75, 40, 24, 17, 11, 8};
    for (int i = peak; i < count && i < peak + 7; ++i) data.adcs[i] = codes[i - peak];
    return data;
  }

  static ChannelData anode(int which, std::uint8_t adc, int tdc) {
    return {Flavour::forward, 1, which, {4, adc, 4}, 1, 0, tdc};
  }

  JobConfig config = job_of("hcal");
  Conditions conditions = conditions_with({{{24, 1, 0, 0}, barrel_cell},
                                           {{24, 1, 0, 1}, {Subdetector::outer, 1, 1, 4}},
                                           {{24, 1, 1, 0}, {Subdetector::forward, 30, 1, 2}},
                                           {{24, 1, 1, 1}, {Subdetector::forward, 30, 1, 4}}});
};

TEST_P(HcalHits, AreFlaggedWhereverTheSampleOfInterestIs) {
  std::vector<std::vector<ChannelData>> events;
  for (int soi = -1; soi < 8; ++soi) events.push_back({pulse(8, std::max(soi, 0), soi)});
  const auto hits = hits_of(events);
  const Hit usual = hits[4].at(0);
  EXPECT_EQ(usual.flags, 0);
  EXPECT_NEAR(usual.energy / usual.energy_m0, 1, 0.03);
  for (int soi = -1; soi < 8; ++soi) {
    const Hit hit = hits[soi + 1].at(0);
    const bool is_inside = soi > 0 && soi < 7;
    EXPECT_EQ(hit.flags, !is_inside ? flag::no_soi
                         : soi == 3 ? 0
                         : soi < 3  ? flag::shifted_soi
                                    : flag::shifted_soi | flag::method0_only)
        << soi;
    EXPECT_NEAR(hit.energy, is_inside ? usual.energy : 0, 0.03 * usual.energy) << soi;
  }
}

TEST_P(HcalHits, ComeFromAnyLengthAndFlavourButNotFromMarkedOrBadChannels) {
  ChannelData marked = pulse(8, 3, 3, Flavour::qie8);
  marked.is_marked = true;
  ChannelData broken = pulse(8, 3, 3);
  broken.error_bits = ChannelWords::capid_error;
  ChannelData outer = pulse(8, 3, 3);
  outer.channel = 1;
  ChannelData full = pulse(8, 3, 3);
  full.adcs[3] = 255;
  const auto hits = hits_of({{pulse(8, 3, 3), pulse(10, 4, 4), pulse(8, 3, 3, Flavour::endcap), pulse(6, 3, 3), full},
                             {marked, broken, outer, pulse(8, 3, 3, Flavour::marked_endcap)}});
  ASSERT_EQ(hits[0].size(), 5);
  for (const int same : {1, 2})
    EXPECT_EQ(std::pair(hits[0][same].energy, hits[0][same].flags), std::pair(hits[0][0].energy, 0U));
  EXPECT_EQ(std::pair(hits[0][3].energy, hits[0][3].flags), std::pair(hits[0][0].energy_m0, flag::method0_only));
  EXPECT_NE(hits[0][4].flags & flag::saturated, 0);
  EXPECT_TRUE(hits[1].empty());

  config.edit<hcal::Config>().reconstruct_marked = true;
  EXPECT_EQ(hits_of({{marked}})[0].at(0).flags, flag::marked);
  conditions[Constant::qie].add(barrel_cell.raw(), std::array<double, 32>{});
  conditions[Constant::qie_types].add(barrel_cell.raw(), std::array{0.0});
  const Hit impossible = hits_of({{pulse(8, 3, 3)}})[0].at(0);
  EXPECT_EQ(std::pair(impossible.energy, impossible.flags), std::pair(0.0F, flag::failed | flag::other_chip));
}

TEST_P(HcalHits, OfFlavour3AreMadeWhateverItsBit8) {
  ChannelData with_bit = pulse(8, 3, 3);
  with_bit.is_marked = true;
  const auto hits = hits_of({{with_bit, pulse(8, 3, 3)}})[0];
  ASSERT_EQ(hits.size(), 2);
  EXPECT_EQ(std::pair(hits[0].energy, hits[0].flags), std::pair(hits[1].energy, 0U));
}

TEST_P(HcalHits, AreDroppedByTheBitsOfTheirQualityWord) {
  const auto gives_hit = [&](double word) {
    conditions[Constant::quality].add(barrel_cell.raw(), std::array{word});
    return !hits_of({{pulse(8, 3, 3)}})[0].empty();
  };
  for (const int word : {0x1, 0x2, 0x20, 0x8002, 0x80020}) EXPECT_FALSE(gives_hit(word)) << word;
  for (const int word : {0, 0x40, 0x8000, 0x8040, 0x80000}) EXPECT_TRUE(gives_hit(word)) << word;
  config.edit<hcal::Config>().drop_status_bits = 0x40;
  config.edit<hcal::Config>().drop_status_from = 0x10000;
  EXPECT_EQ((std::array{gives_hit(0x2), gives_hit(0x40), gives_hit(0x80000)}), (std::array{true, false, false}));
}

TEST_P(HcalHits, ComeFromMahiInAnyFrameWithItsEightSamples) {
  for (const Flavour flavour : {Flavour::barrel, Flavour::endcap}) {
    const Hit usual = hits_of({{pulse(8, 3, 3, flavour)}})[0].at(0);
    for (int count = 9; count <= 12; ++count) {
      std::vector<ChannelData> channels;
      for (int soi = 3; soi <= count - 4; ++soi) channels.push_back(pulse(count, soi, soi, flavour));
      const std::vector<Hit> hits = hits_of({channels})[0];
      ASSERT_EQ(hits.size(), channels.size());
      for (const Hit& hit : std::span(hits).first(hits.size() - 1))
        EXPECT_EQ(std::tuple(hit.energy, hit.chi2, hit.flags), std::tuple(usual.energy, usual.chi2, 0U)) << count;
      EXPECT_EQ(hits.back().flags, flag::shifted_soi | flag::method0_only) << count;
    }
  }
  EXPECT_EQ(hits_of({{pulse(10, 1, 1)}})[0].at(0).energy, hits_of({{pulse(8, 1, 1)}})[0].at(0).energy);
}

TEST_P(HcalHits, OfEqualHighSamplesHaveNoEnergy) {
  const auto level = [](std::uint8_t code) { return ChannelData{.adcs = std::vector(8, code), .soi = 3}; };
  const auto hits = hits_of({{level(200), level(4)}})[0];
  EXPECT_EQ(std::tuple(hits.at(0).energy, hits.at(0).energy_m0, hits.at(0).flags), std::tuple(0.0F, 0.0F, flag::stuck));
  EXPECT_EQ(hits.at(1).flags & flag::stuck, 0);
}

TEST_P(HcalHits, OfPhotodiodesAndSipmsKeepTheirOwnShapesSideBySide) {
  const ChannelData photodiode = pulse(8, 3, 3, Flavour::qie8);
  const ChannelData sipm = pulse(8, 3, 3);
  const std::array alone{hits_of({{photodiode}})[0].at(0), hits_of({{sipm}})[0].at(0)};
  const std::vector<Hit> mixed = hits_of({{photodiode, sipm, photodiode, sipm}})[0];
  ASSERT_EQ(mixed.size(), 4);
  for (std::size_t i = 0; i < mixed.size(); ++i) {
    EXPECT_GT(mixed[i].chi2, 0) << i;
    EXPECT_EQ(std::pair(mixed[i].energy, mixed[i].chi2), std::pair(alone[i % 2].energy, alone[i % 2].chi2)) << i;
  }
}

TEST_P(HcalHits, OfMethod0AreTheWindowSumCorrectedForContainment) {
  // Codes 105 and 75 have their centres at 795.5 and 263.5, and code 40 at 73.5. At this charge there is no slew.
  const double plain = 17.3;
  const double photoelectrons = ((795.5 + 263.5 + 73.5) / 0.05376 - 3 * plain) / 40;
  const double factor = 1.00985 + 7.84089e-6 * photoelectrons + 2.86282e-10 * photoelectrons * photoelectrons;
  const double first = (795.5 / 0.05376 - plain) * factor - 0.25 / 0.83;
  const double second = (263.5 / 0.05376 - plain) * factor - 0.25 / 0.83;
  const auto shape = pulse_shape(208);
  const auto share_from = [&](int ns) {
    double sum = 0;
    for (int bin = std::max(ns, 0); bin <= ns + 50; ++bin) sum += shape[bin] * (bin == ns || bin == ns + 50 ? 0.5 : 1);
    return sum;
  };
  const Hit hit = hits_of({{pulse(6, 3, 3)}})[0].at(0);
  EXPECT_NEAR(hit.energy_m0, (first + second) * 0.0006252 / share_from(6), 1e-4);
  EXPECT_NEAR(hit.time, 25 * second / (first + second), 1e-4);
  config.edit<hcal::Config>().given_phase_as_in_simulation = false;
  const double older = hits_of({{pulse(6, 3, 3)}})[0].at(0).energy_m0;
  EXPECT_NEAR(older, (first + second) * 0.0006252 / share_from(4 - 6), 1e-4);  // A shift of 4 ns balances two samples.
}

TEST_P(HcalHits, OfHfJoinTwoAnodes) {
  const auto energy = [](double centre) { return ((centre - 0.0697) / 0.297 - 13.33) * 0.135; };
  ChannelData lost = anode(0, 10, 20);
  lost.error_bits = ChannelWords::link_error;
  ChannelData no_soi = anode(0, 10, 20);
  no_soi.soi = -1;
  const auto hits = hits_of({{anode(0, 10, 20), anode(1, 14, 10)},
                             {anode(1, 14, 62)},
                             {lost, anode(1, 14, 10)},
                             {lost},
                             {no_soi},
                             {anode(0, 1, 20), anode(1, 2, 10)},
                             {anode(0, 10, 20), anode(0, 14, 20)}});
  const auto expect = [&](const Hit& hit, double gev, double ns, std::uint32_t flags) {
    EXPECT_EQ(std::pair(hit.detid, hit.flags), std::pair(CellId{Subdetector::forward, 30, 1, 2}.raw(), flags));
    EXPECT_NEAR(hit.energy, gev, 1e-5);
    EXPECT_NEAR(hit.time, ns, 1e-5);
  };
  ASSERT_EQ(hits[0].size(), 1);
  expect(hits[0][0], energy(10) + energy(14), (10 * energy(10) + 5 * energy(14)) / (energy(10) + energy(14)), 0);
  expect(hits[1].at(0), energy(14), -100, flag::one_anode);
  expect(hits[2].at(0), 2 * energy(14), 5, flag::one_anode);
  EXPECT_TRUE(hits[3].empty());
  expect(hits[4].at(0), 0, -100, flag::no_soi);
  expect(hits[5].at(0), energy(1) + energy(2), 7.5, 0);
  expect(hits[6].at(1), energy(14), 10, flag::one_anode | flag::repeated_anode);
}

TEST_P(HcalHits, DoNotDependOnTheirNeighboursOrTheSchedule) {
  sim::Random random(3, 0);
  const Fragments event = sim::HcalResponse().event(simulate_crossings({10}, 100, random), random).fragments({});
  JobRunner runner(config, stored({}), GetParam());
  JobRunner alone(config, stored({}), {Schedule::teams, {}, {}});
  runner.process(runner.block({{event.begin() + 1, event.end()}, event}));
  alone.process(alone.block({event}));
  ASSERT_GT(alone["hcal/rechits"].rows(), 2000);
  for (const auto& [column, bytes] : runner.bytes(0)) {
    if (column.starts_with("hcal/rechits")) {
      EXPECT_TRUE(alone.bytes(0)[column].ends_with(bytes)) << column;
    }
  }
  EXPECT_EQ(runner.bytes(1), alone.bytes(0));
}

TEST_P(HcalHits, OfAnyMixOfFramesAreThoseOfTheTeamSchedule) {
  sim::Random random(7, 0);
  const auto below = [&](int limit) { return random.below(limit); };
  std::vector<std::vector<ChannelData>> events;
  for (int i = 0; i < 1000; ++i) {
    const Flavour flavour = std::array{Flavour::barrel, Flavour::endcap, Flavour::qie8, Flavour::long_qie8}[below(4)];
    const int count = std::array{6, 8, 8, 10}[below(4)];
    ChannelData data = pulse(count, below(count), below(2) == 0 ? 3 : below(count), flavour);
    const int level = below(128);
    for (std::uint8_t& adc : data.adcs)
      adc = static_cast<std::uint8_t>(i % 10 == 0 ? level : adc / (1 + level % 8) + below(12));
    data.first_capid = below(4);
    events.push_back({data, anode(0, static_cast<std::uint8_t>(level), 10)});
  }
  const auto found = hits_of(events);
  const auto expected = hits_of(events, Tuning{Schedule::teams, {}, {}});
  std::uint32_t flags_seen = 0;
  for (std::size_t i = 0; i < events.size(); ++i) {
    ASSERT_EQ(found[i].size(), 2) << i;
    ASSERT_TRUE(std::ranges::equal(bytes_of(found[i]), bytes_of(expected[i]))) << i;
    flags_seen |= found[i][0].flags;
  }
  constexpr std::uint32_t kinds = flag::no_soi | flag::method0_only | flag::shifted_soi | flag::stuck;
  EXPECT_EQ(flags_seen & kinds, kinds);
}

FEDRECO_ON_BOTH_SCHEDULES(HcalHits);

TEST(HcalSimulation, EnergiesComeBackUnbiased) {
  const sim::HcalResponse response;
  JobRunner runner(job_of("hcal"), stored({}), {});
  std::map<std::string, std::vector<double>> ratios;
  for (std::uint64_t index = 0; index < 6; ++index) {
    sim::Random random(2, index);
    const sim::HcalEvent event =
        response.event(simulate_crossings({60, false, sim::Process::dijet}, 60, random), random);
    runner.process(runner.block({event.fragments({})}));
    const CollectionBytes& hits = runner["hcal/rechits"];
    ASSERT_TRUE(std::ranges::equal(hits.values<std::uint32_t>("detid"), event.truth.detid));
    EXPECT_EQ(runner["hcal/errors"].rows(), 0);
    for (std::size_t row = 0; row < hits.rows(); ++row) {
      if (event.truth.energy[row] < 5) continue;
      const Subdetector part = subdetector_of(event.truth.detid[row]);
      ratios[part == Subdetector::barrel   ? "HB"
             : part == Subdetector::endcap ? "HE"
                                           : "HF"]
          .push_back(hits.values<float>("energy")[row] / event.truth.energy[row]);
    }
  }
  ASSERT_EQ(ratios.size(), 3);
  for (const auto& [part, values] : ratios) {
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    EXPECT_NEAR(mean, 1, 0.02) << part;
    std::cout << part << ": " << values.size() << " hits above 5 GeV, mean response " << mean << '\n';
  }
}

}  // namespace
}  // namespace fedreco::hcal
