#include "baselines.hpp"
#include "ecal/packer.hpp"
#include "rounds.hpp"
#include "sim/ecal_response.hpp"
#include "support/crossings.hpp"
#include "support/ecal_conditions.hpp"
#include "support/job_runner.hpp"

namespace fedreco::benchmark {

bool run_ecal(int rounds) {
  const std::size_t event_count = Backend::is_gpu() ? 256 : 16;
  const sim::EcalResponse response(ecal::aged_conditions(true));
  const std::vector<std::uint64_t> times(event_count, ecal::laser_start + 30 * ecal::one_minute);
  std::vector<Fragments> events;
  std::vector<ecal::Digi> digis;
  for (std::size_t index = 0; index < event_count; ++index) {
    sim::Random random(1, index);
    const sim::EcalEvent event =
        response.event(simulate_crossings({random.poisson(60)}, 60, random), times[index], random);
    events.push_back(ecal::pack({.event = index + 1}, event.digis, response.conditions().map));
    digis.insert(digis.end(), event.digis.begin(), event.digis.end());
  }
  JobRunner runner(job_of("ecal"), ecal::stored(response.conditions()), {});
  const BlockInput input = runner.block(events, times);
  runner.process(input);
  runner.process(input);

  std::vector<baseline::FitResult> expected(std::min<std::size_t>(digis.size(), 150'000));
  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    const Stopwatch watch;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = baseline::multifit(digis[i], response.conditions());
    const double theirs = watch.seconds() / static_cast<double>(expected.size());
    runner.timers = {};
    runner.process(input);
    const auto ours = [&](std::string_view name) {
      return seconds_in(runner.timers, name) / static_cast<double>(digis.size());
    };
    figures.add("baseline multifit, million channels/s", 1e-6 / theirs);
    figures.add("multifit, million channels/s", 1e-6 / ours("ecal_multifit"));
    figures.add("multifit's speed divided by the baseline's", theirs / ours("ecal_multifit"));
    double rest = 0;
    for (const char* step : {"check", "ecal_unpack", "ecal_time", "ecal_hits"}) {
      figures.add(fmt::format("{}, ns per channel", step), 1e9 * ours(step));
      rest += ours(step);
    }
    figures.add("time of those four steps divided by the baseline's", rest / theirs);
  }

  const auto amplitudes = runner["ecal/rechits"].values<float>("amplitude");
  double passes = 0;
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    passes += expected[i].passes;
    worst = std::max(worst, std::abs(amplitudes[i] - expected[i].amplitude) / (0.01 + 1e-4 * expected[i].amplitude));
  }
  fmt::print("ECAL: {} events at pile-up 60, {} digis per event, {:.2f} passes per fit, conditions by crystal\n",
             event_count, digis.size() / event_count, passes / static_cast<double>(expected.size()));
  figures.print();
  fmt::print("  The largest difference from the baseline is {:.2f} times the tolerance (0.01 ADC + 0.01%).\n", worst);
  return worst <= 1;
}

}  // namespace fedreco::benchmark
