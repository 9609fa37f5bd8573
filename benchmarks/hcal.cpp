#include "baselines.hpp"
#include "hcal/central/charges.hpp"
#include "rounds.hpp"
#include "sim/hcal_response.hpp"
#include "support/crossings.hpp"
#include "support/job_runner.hpp"

namespace fedreco::benchmark {
namespace {

/// Prepares the baseline's input. The baseline's time does not include the charges, Method 0 or HF.
void add_channels(const hcal::BoardData& board, const hcal::HostCalibration& calibration,
                  std::vector<baseline::MahiChannel>& channels) {
  constexpr std::uint32_t samples = 8;
  for (std::size_t at = 0; at < board.words.size(); at += 1 + samples) {
    const hcal::ChannelWords words{&board.words[at], samples};
    if (!words.is_qie11()) return;
    const hcal::Route route =
        calibration.routes_of(hcal::Address::board_index(board.crate, board.slot))[words.address().place()];
    const hcal::Cell& cell = calibration.sipm_cells[route.cell];
    const hcal::Charges<float> charges = hcal::charges_of(words, words.soi(0), cell, calibration.bins.data());
    channels.push_back({charges.signal, charges.step, charges.width, charges.gain[0], cell.fc_per_photoelectron,
                        cell.noise_correlation});
  }
}

/// The share of the hits of HB and HE whose energy differs from the baseline's by more than 1 MeV + 0.1%.
double share_differing(const CollectionBytes& hits, std::span<const baseline::FitResult> expected) {
  const auto energies = hits.values<float>("energy");
  const auto detids = hits.values<std::uint32_t>("detid");
  std::size_t differing = 0;
  for (std::size_t row = 0, next = 0; next < expected.size(); ++row) {
    if (hcal::subdetector_of(detids[row]) == hcal::Subdetector::forward) continue;
    const double energy = expected[next++].amplitude;
    differing += std::abs(energies[row] - energy) > 1e-3 * (1 + energy) ? 1 : 0;
  }
  return static_cast<double>(differing) / static_cast<double>(expected.size());
}

}  // namespace

bool run_hcal(int rounds) {
  const std::size_t event_count = Backend::is_gpu() ? 128 : 16;
  const sim::HcalResponse response;
  std::vector<Fragments> events;
  std::vector<baseline::MahiChannel> channels;
  for (std::size_t index = 0; index < event_count; ++index) {
    sim::Random random(1, index);
    const sim::HcalEvent event = response.event(simulate_crossings({random.poisson(60)}, 60, random), random);
    events.push_back(event.fragments({.event = index + 1}));
    for (const hcal::BoardData& board : event.boards) add_channels(board, response.calibration(), channels);
  }
  const auto runner_for = [](const char* keep, bool check_crc) {
    JobConfig config = job_of("hcal");
    config.keep = {keep};
    config.check_crc = check_crc;
    return JobRunner(config, builtin_conditions(), {});
  };
  JobRunner runner = runner_for("default", false);
  JobRunner checked = runner_for("default", true);
  JobRunner keeping = runner_for("all", false);
  const BlockInput input = runner.block(events);
  const auto gigabytes = 1e-9 * static_cast<double>(input[daq::Detector::hcal].bytes.size());
  const auto time = [&](JobRunner& which) {
    which.timers = {};
    which.process(input);
    return seconds_in(which.timers, "check") + seconds_in(which.timers, "hcal_unpack");
  };
  for (JobRunner* which : {&runner, &runner, &checked, &checked, &keeping, &keeping}) time(*which);

  const baseline::Mahi mahi(hcal::pulse_shape(hcal::SipmShape::simulated));
  std::vector<baseline::FitResult> expected(std::min<std::size_t>(channels.size(), 150'000));
  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    const Stopwatch watch;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = mahi.fit(channels[i]);
    const double theirs = watch.seconds() / static_cast<double>(expected.size());
    figures.add("unpacker without CRCs, GB/s", gigabytes / time(runner));
    figures.add("unpacker with the three CRCs, GB/s", gigabytes / time(checked));
    figures.add("unpacker without CRCs, keeping digis and samples, GB/s", gigabytes / time(keeping));
    const double ours = seconds_in(runner.timers, "hcal_hits") / static_cast<double>(channels.size());
    figures.add("baseline MAHI, million channels/s", 1e-6 / theirs);
    figures.add("MAHI with charges, Method 0 and HF, million channels/s", 1e-6 / ours);
    figures.add("speed-up over the baseline", theirs / ours);
  }

  double passes = 0;
  for (const baseline::FitResult& result : expected) passes += result.passes;
  fmt::print("HCAL: {} events at pile-up 60, {} digis of HB and HE per event, {:.2f} passes per fit, at most {}\n",
             event_count, channels.size() / event_count, passes / static_cast<double>(expected.size()),
             std::ranges::max(expected, {}, &baseline::FitResult::passes).passes);
  figures.print();
  // A few fits alternate between two states, and rounding decides in which state they end.
  const double differing = share_differing(runner["hcal/rechits"], expected);
  fmt::print("  {:.4f}% of the energies differ from the baseline's by over 1 MeV + 0.1%.\n", 100 * differing);
  return differing < 1e-3;
}

}  // namespace fedreco::benchmark
