#include "ecal/hit.hpp"

#include <numeric>

#include "ecal/packer.hpp"
#include "ecal/ratio_time.hpp"
#include "sim/ecal_response.hpp"
#include "support/crossings.hpp"
#include "support/ecal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/schedules.hpp"

namespace fedreco::ecal {
namespace {

constexpr std::uint64_t seconds(std::uint64_t count) { return count << 32U; }

TEST(EcalLaser, InterpolatesBetweenTheNearestPointsAndHoldsTheOuterOnes) {
  const LaserTimes times{{seconds(100), seconds(200), seconds(400)}, {seconds(0), seconds(1000), seconds(2000)}};
  const LaserConstants plain{{1.8F, 1.6F, 1.0F}, {2, 2, 2}, 2, 1.5F};
  const auto expect = [&](const LaserConstants& constants, const LaserTimes& own, std::uint64_t time, double factor) {
    EXPECT_NEAR(laser_factor(constants, own, seconds(time)), factor, 1e-6 * factor) << time;
  };
  expect(plain, times, 150, std::pow(0.85, -1.5));
  expect(plain, times, 50, std::pow(0.9, -1.5));
  expect(plain, times, 200, std::pow(0.8, -1.5));
  expect(plain, times, 500, std::pow(0.5, -1.5));
  expect(plain, times, 800'000, std::pow(0.5, -1.5));
  expect(plain, times, 0, std::pow(0.8, -1.5));
  expect({{0, 0, 0}, plain.linear, 2, 1.5F}, times, 150, 1);
  expect({plain.response, {2, 1, 1}, 2, 1.5F}, times, 300, 1 / (std::pow(0.65 / 0.85, 1.5) * 0.85));
  expect({plain.response, {5, 5, 5}, 2, 1.5F}, times, 150, std::pow(0.85, -1.5));
  expect({plain.response, plain.linear, 0, 1.5F}, times, 150, 1);
  expect(plain, {{seconds(100), seconds(200), seconds(200)}, times.linear}, 250, std::pow(0.5, -1.5));
  expect(plain, {{}, times.linear}, 250, 1);
  expect(plain, {times.response, {}}, 150, 1);
}

TEST(EcalExtraWord, PacksChi2AndTheTwoErrors) {
  EXPECT_EQ(extra_word(0, 0, 0), 0);
  EXPECT_EQ(extra_word(32, 0.001F, -1), 64);  // 63.5 is rounded up.
  EXPECT_EQ(extra_word(1000, std::nanf(""), 999), 0xFF00007F);
  EXPECT_EQ(extra_word(0, 0.0042F, 0) >> 8U, 420);
  EXPECT_EQ(extra_word(0, 0.0735F, 0) >> 8U, 1 << 10 | 735);
  EXPECT_EQ(extra_word(0, 1, 0) >> 8U, 3 << 10 | 100);
  EXPECT_EQ(extra_word(0, 2e5F, 0) >> 8U, 200);  // The exponent 8 wraps.

  const auto byte = [](float picoseconds) { return extra_word(0, 0, picoseconds / 25'000) >> 24U; };
  EXPECT_EQ(byte(0.1F), 1);
  EXPECT_EQ(byte(25), 20);            // 19.84
  EXPECT_EQ(byte(600), 4 << 5 | 30);  // 476.2 = 29.8 x 16
  EXPECT_EQ(byte(640), 4 << 5 | 32);  // 31.7 x 16 overflows into the exponent.
  EXPECT_EQ(byte(4990), 0xFE);        // 30.9 x 128
  EXPECT_EQ(byte(5001), 0xFF);
}

TEST(EcalHit, HasTheEnergyTimeAndFlagsOfTheRules) {
  Conditions conditions;
  conditions[Constant::intercalib].set(1, std::array{1.25F});
  conditions[Constant::time_calib].set(1, std::array{0.5F});
  conditions[Constant::time_offset].set(Subdetector::barrel, std::array{-2.0F});
  conditions[Constant::status].set(2, std::array{128.0F + 9});
  conditions[Constant::laser].times = conditions[Constant::linear].times;
  for (const int crystal : {3, barrel_count}) conditions[Constant::laser].set(crystal, std::array{0.4F, 0.4F, 0.4F});
  const HostCalibration host(conditions, {});
  const auto hit = [&](int crystal, Amplitude amplitude, float peak) {
    const Crystal& own = host.crystals[crystal];
    const Part& part = host.parts[crystal < barrel_count ? 0 : 1];
    return make_hit(amplitude, {peak, 0.01F}, seconds(1),
                    {own, part, host.lasers[crystal], host.laser_times[own.laser_region]});
  };

  // The bias at 105.65 counts is halfway from -0.204 to -0.191 ns.
  const Hit plain = hit(1, {105.65F, 2, 16, 0}, 5.04F);
  EXPECT_FLOAT_EQ(plain.energy, 105.65F * 0.035F * 1.25F);
  EXPECT_NEAR(plain.time, 1 - 0.1975 + 0.5 - 2, 1e-5);
  EXPECT_EQ(plain.flags, flag::good);
  EXPECT_EQ(plain.extra, (5U << 5U | 16U) << 24U | (1U << 10U | 875U) << 8U | 32U);  // 650 ps, 0.0875 GeV, 31.75
  EXPECT_NEAR(hit(0, {1, 0, 0, 0}, 5).time, -1.77 - 2, 1e-6);
  EXPECT_NEAR(hit(0, {30'000, 0, 0, 0}, 5).time, -0.382 - 2, 1e-6);

  // At 100 counts, five sigma are 3.385 ns, before the bias is added. Below 11 counts, no hit is out of time.
  EXPECT_EQ(hit(0, {100, 0, 0, 0}, 5 + (2 + 3.37F) / 25).flags, flag::good);
  EXPECT_EQ(hit(0, {100, 0, 0, 0}, 5 + (2 + 3.40F) / 25).flags, flag::out_of_time);
  EXPECT_EQ(hit(0, {100, 0, 0, flag::gain_6}, 5 + (2 - 3.40F) / 25).flags, flag::out_of_time | flag::gain_6);
  EXPECT_EQ(hit(0, {10.9F, 0, 0, 0}, 9).flags, flag::good);

  const Hit saturated = hit(1, {49140, 0, 0, flag::saturated}, 9);
  EXPECT_EQ(std::tuple(saturated.flags, saturated.time, saturated.extra), std::tuple(flag::saturated, -1.5F, 0U));
  EXPECT_EQ(hit(0, {0, 0, 0, flag::poor_reco}, 5).flags, flag::poor_reco);
  EXPECT_EQ(hit(2, {1, 0, 0, 0}, 5).flags, flag::good | flag::noisy);
  // The laser factor is 4.14.
  EXPECT_EQ(hit(3, {1, 0, 0, 0}, 5).flags, flag::good | flag::poor_calibration);
  EXPECT_EQ(hit(barrel_count, {1, 0, 0, 0}, 5).flags, flag::good);
}

TEST(EcalHit, IsMadeOrNotByChannelStatus) {
  Conditions conditions;
  std::vector<Digi> digis;
  for (std::uint32_t code = 0; code < 15; ++code) {
    conditions[Constant::status].set(static_cast<int>(code), std::array{static_cast<float>(code + 128)});
    digis.push_back({code, {}});
    digis.back().samples.words.fill(Samples::word(200, 1));
  }
  const auto flags_by_code = [&](bool excludes, bool kill_dead) {
    JobConfig config = job_of("ecal");
    if (!excludes) config.edit<ecal::Config>().excluded_statuses.clear();
    config.edit<ecal::Config>().kill_dead_channels = kill_dead;
    JobRunner runner(config, stored(conditions), {});
    runner.process(runner.block({pack({}, digis, conditions.map)}));
    EXPECT_EQ(runner["ecal/digis"].rows(), digis.size());
    std::vector<int> flags(digis.size(), -1);
    const CollectionBytes& hits = runner["ecal/rechits"];
    for (std::size_t row = 0; row < hits.rows(); ++row) {
      flags.at(dense_index_of(hits.values<std::uint32_t>("detid")[row])) =
          static_cast<int>(hits.values<std::uint32_t>("flags")[row] & ~flag::good);
    }
    return flags;
  };
  EXPECT_EQ(flags_by_code(true, true), (std::vector{0, -1, 0, -1, -1, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1}));
  EXPECT_EQ(flags_by_code(false, true), (std::vector{0, 0, 0, 0, 16, 0, 0, 0, 16, 16, -1, -1, -1, -1, -1}));
  EXPECT_EQ(flags_by_code(false, false), (std::vector{0, 0, 0, 0, 16, 0, 0, 0, 16, 16, 256, 256, 256, 512, 1024}));
}

class EcalFrames : public ScheduleTest {};

TEST_P(EcalFrames, ThatLieLevelFarAboveThePedestalGiveNoEnergyAndAreNotGood) {
  const Conditions conditions;
  std::vector<Digi> digis;
  std::vector<bool> is_stuck;
  const auto add = [&](bool stuck, int gain_id, const std::array<int, sample_count>& adcs) {
    for (const int first : {0, barrel_count}) {
      digis.push_back({static_cast<std::uint32_t>(first + digis.size()), {}});
      std::ranges::transform(adcs, digis.back().samples.words.begin(),
                             [&](int adc) { return Samples::word(adc, gain_id); });
      is_stuck.push_back(stuck);
    }
  };
  for (const int gain_id : {1, 2, 3}) {
    add(true, gain_id, {866, 866, 866, 866, 865, 865, 866, 865, 865, 866});
    add(gain_id != 1, gain_id, {201, 199, 200, 202, 200, 201, 200, 199, 201, 200});
    add(false, gain_id, {200, 200, 200, 203, 350, 400, 378, 334, 295, 263});
  }
  add(true, 1, {4095, 4095, 4095, 4095, 4095, 4095, 4095, 4095, 4095, 4095});
  add(false, 1, {300, 290, 282, 280, 340, 362, 350, 333, 318, 305});  // A pulse on pile-up.

  JobRunner runner(job_of("ecal"), stored(conditions), GetParam());
  for (std::size_t i = 0; i < digis.size(); ++i) {
    runner.process(runner.block({pack({}, std::vector{digis[i]}, conditions.map)}));
    const std::uint32_t flags = runner.values<std::uint32_t>("ecal/rechits", "flags", 0).at(0);
    EXPECT_EQ((flags & flag::faulty_hardware) != 0, is_stuck[i]) << i;
    if (!is_stuck[i]) continue;
    EXPECT_EQ(flags & flag::good, 0) << i;
    EXPECT_EQ(runner.values<float>("ecal/rechits", "energy", 0).at(0), 0) << i;
  }
}

FEDRECO_ON_BOTH_SCHEDULES(EcalFrames);

TEST(EcalSimulation, EnergiesComeBackUnbiasedUnderAgedConditions) {
  const sim::EcalResponse response(aged_conditions(false));
  JobRunner runner(job_of("ecal"), stored(response.conditions()), {});
  std::map<std::string, std::vector<double>> ratios;
  for (std::uint64_t index = 0; index < 20; ++index) {
    sim::Random random(2, index);
    const std::uint64_t time = laser_start + 6 * index * one_minute;
    const sim::EcalEvent event =
        response.event(simulate_crossings({60, false, sim::Process::photon}, 60, random), time, random);
    runner.process(runner.block({pack({}, event.digis, response.conditions().map)}, {time}));
    const CollectionBytes& hits = runner["ecal/rechits"];
    ASSERT_TRUE(std::ranges::equal(hits.values<std::uint32_t>("detid"), event.truth.detid));
    EXPECT_EQ(runner["ecal/errors"].rows(), 0);
    for (std::size_t row = 0; row < hits.rows(); ++row) {
      const std::uint32_t flags = hits.values<std::uint32_t>("flags")[row];
      if (event.truth.energy[row] < 5 || (flags & flag::saturated) != 0) continue;
      const char* kind = (flags & flag::gain_switch) != 0          ? "switched"
                         : event.digis[row].crystal < barrel_count ? "barrel"
                                                                   : "endcap";
      ratios[kind].push_back(hits.values<float>("energy")[row] / event.truth.energy[row]);
    }
  }
  ASSERT_EQ(ratios.size(), 3);
  for (const auto& [kind, values] : ratios) {
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    EXPECT_NEAR(mean, 1, 0.01) << kind;
    std::cout << kind << ": " << values.size() << " hits above 5 GeV, mean response " << mean << '\n';
  }
}

TEST(EcalMultifit, HoldsTheAmplitudeOfDoubleUnderAnyPileUp) {
  const sim::EcalResponse response;
  sim::Random random(4, 0);
  std::vector<Digi> digis;
  for (int crystal = 0; crystal < crystal_count; crystal += 15) {
    const double chance = random.uniform();
    const double scale = std::exp(random.uniform(0, 6));
    std::array<double, 10> amplitudes{};
    for (double& amplitude : amplitudes) amplitude = random.uniform() < chance ? scale * random.exponential() : 0;
    digis.push_back({static_cast<std::uint32_t>(crystal), response.digitise(crystal, amplitudes, random)});
  }
  const auto fitted = [&](bool in_double) {
    JobConfig config = job_of("ecal");
    config.edit<ecal::Config>().fit.amplitude_error = in_double;
    JobRunner runner(config, stored(response.conditions()), {});
    runner.process(runner.block({pack({}, digis, response.conditions().map)}));
    return runner.values<float>("ecal/rechits", "amplitude", 0);
  };
  const std::vector<float> usual = fitted(false);
  const std::vector<float> exact = fitted(true);
  ASSERT_EQ(usual.size(), digis.size());
  EXPECT_NE(usual, exact);
  for (std::size_t i = 0; i < usual.size(); ++i) ASSERT_NEAR(usual[i], exact[i], 0.01 + 1e-4 * exact[i]) << i;
}

TEST(EcalTiming, RatesAPairByTheChi2OfTheModelPulse) {
  sim::Random random(6, 0);
  for (int trial = 0; trial < 4; ++trial) {
    Config config;
    if (trial > 0) {
      config.barrel.alpha = static_cast<float>(random.uniform(0.5, 5));
      config.barrel.beta = static_cast<float>(random.uniform(0.5, 5));
    }
    const Part part = HostCalibration({}, config).parts.front();
    for (int digi = 0; digi < 1000; ++digi) {
      TimingSamples<float> samples{};
      for (int i = 0; i < sample_count; ++i) {
        samples.values[i] = static_cast<float>(random.uniform(-5, 50));
        samples.values[TimingSamples<float>::first_error + i] = static_cast<float>(random.uniform(1, 12));
      }
      const auto peak = static_cast<float>(random.uniform(0, 9));
      using Rating = PairRating<float>;
      const Rating rating = Rating::of(samples, Rating::inverse_errors(samples), part.model);
      fit::Vector<float, sample_count> shape{};
      for (int i = 0; i < sample_count; ++i) shape[i] = Rating::shape_at(i, peak, rating.decay[i], part.model);
      const float expected = WeightedSamples<float>::of(samples).fit_pulse(peak, part).chi2;
      ASSERT_NEAR(Rating::chi2(shape, rating.signal, 1), expected, 2e-5 * expected) << peak << " in trial " << trial;
    }
  }
}

using EcalSchedules = ScheduleTest;

TEST_P(EcalSchedules, AHitDoesNotDependOnItsNeighboursOrTheSchedule) {
  const sim::EcalResponse response;
  sim::Random random(3, 0);
  const sim::EcalEvent event = response.event(simulate_crossings({8}, 100, random), laser_start, random);
  const auto packed = [&](std::size_t first) {
    return pack({}, std::span(event.digis).subspan(first), response.conditions().map);
  };
  JobRunner runner(job_of("ecal"), stored(response.conditions()), GetParam());
  JobRunner alone(job_of("ecal"), stored(response.conditions()), {Schedule::teams, {}, {}});
  runner.process(runner.block({packed(3), packed(0), packed(event.digis.size() / 2)}));
  alone.process(alone.block({packed(0)}));
  ASSERT_GT(alone["ecal/rechits"].rows(), 1000);
  for (const std::size_t place : {0, 1, 2}) {
    for (const auto& [column, bytes] : runner.bytes(place))
      EXPECT_TRUE(alone.bytes(0)[column].ends_with(bytes)) << column;
  }
  EXPECT_EQ(runner.bytes(1), alone.bytes(0));
}

FEDRECO_ON_BOTH_SCHEDULES(EcalSchedules);

}  // namespace
}  // namespace fedreco::ecal
