// Sends fragments through the engine, in both schedules.

#include <set>

#include "ecal/packer.hpp"
#include "fuzz/targets.hpp"
#include "hcal/electronics_map.hpp"
#include "hcal/raw/packer.hpp"
#include "hcal/vme/packer.hpp"
#include "io/file/input_file.hpp"
#include "sim/simulator.hpp"
#include "support/job_runner.hpp"
#include "tracking/config.hpp"

namespace fedreco::fuzz {
namespace {

// An input is a list of fragments with this mark between them, so that the fuzzer can insert and remove bytes. Each
// fragment starts with two bytes, which hold its FED id and the flags below.
constexpr std::string_view mark = "NEXT";
constexpr std::uint16_t starts_event = 0x1000;
constexpr std::size_t most_events = 3;
/// Without this flag, the fragment is cut to whole words, and its trailer gets the right length.
constexpr std::uint16_t as_it_is = 0x2000;

std::vector<Fragments> decode(Bytes input) {
  std::vector<Fragments> events(1);
  while (input.size() >= 2) {
    const Bytes piece = input.first(std::min(io::as_text(input).find(mark, 2), input.size()));
    input = input.subspan(std::min(piece.size() + mark.size(), input.size()));
    const auto head = load<std::uint16_t>(piece, 0);
    daq::RawFragment fragment{static_cast<std::uint16_t>(head % daq::fed_id_count), {piece.begin() + 2, piece.end()}};
    if (const auto words = static_cast<std::uint16_t>(fragment.bytes.size() / 8); (head & as_it_is) == 0 && words > 0) {
      fragment.bytes.resize(std::size_t{8} * words);
      std::memcpy(&fragment.bytes[fragment.bytes.size() - 4], &words, sizeof words);
    }
    if ((head & starts_event) != 0 && events.size() < most_events) events.emplace_back();
    events.back().push_back(std::move(fragment));
  }
  return events;
}

Input encode(const Fragments& fragments) {
  Input input;
  for (const daq::RawFragment& fragment : fragments) {
    append_value(input, fragment.fed);
    append_bytes(input, fragment.bytes);
    append_bytes(input, bytes_of(mark));
  }
  return input;
}

/// The events' conditions. By default they are those of the simulation of Run 3.
struct Setting {
  EventKey key{{1, 1}};
  io::Conditions (*conditions)() = builtin_conditions;
};

class BothSchedules {
 public:
  BothSchedules(const std::string& step, const Setting& setting)
      : usual_(job_for(step), setting.conditions(), {{}, {}, {}, true}, setting.key),
        teams_(job_for(step), setting.conditions(), {Schedule::teams, {}, 2048, true}, setting.key),
        detector_(usual_.detector()) {}

  void run(Bytes input) {
    const std::vector<Fragments> events = decode(input);
    pinned_.reset();
    BlockInput block;
    block[detector_] = make_block(events, pinned_);
    usual_.process(block);
    teams_.process(block);
    require(usual_.is_all_finite(), "a result is not finite");
    const std::string errors =
        std::string(detector_ == daq::Detector::other ? "daq" : daq::name(detector_)) + "/errors";
    for (std::size_t event = 0; event < events.size(); ++event) {
      const auto expected = teams_.bytes(event);
      for (const auto& [column, bytes] : usual_.bytes(event))
        require(bytes == expected.at(column), "the schedules differ in " + column);
      const std::vector<ErrorRecord> records = usual_.errors(errors, event);
      for (const daq::RawFragment& fragment : events[event]) {
        const bool is_recorded = std::ranges::count(records, fragment.fed, &ErrorRecord::fed) > 0;
        require(is_recorded || daq::framing_faults(fragment.frame()).bits == 0, "a bad frame has no record");
      }
    }
  }

 private:
  static JobConfig job_for(const std::string& step) {
    JobConfig config = job_of(step);
    config.edit<tracking::Config>().max_tests = 2'000'000;  // A small input can reach this limit.
    return config;
  }

  JobRunner usual_;
  JobRunner teams_;
  daq::Detector detector_;
  Arena pinned_{Memory::pinned, true};
};

/// Each seed has a few fragments of a simulated event with little activity.
std::vector<Input> simulated_seeds(daq::Detector detector, std::size_t fragments_each, double pileup,
                                   bool is_run1 = false) {
  const sim::Simulator simulator({.pileup = pileup, .seed = 7, .is_run1 = is_run1});
  std::vector<Input> seeds;
  for (std::uint64_t index = 0; index < 3; ++index) {
    Fragments all = simulator.event(index).raw.fragments;
    std::erase_if(all, [&, usual = daq::FedAssignment()](const daq::RawFragment& fragment) {
      return usual.detector_of(fragment) != detector || fragment.bytes.size() <= daq::smallest_fragment_bytes;
    });
    for (std::size_t first = index; first < all.size(); first += std::max<std::size_t>(7, fragments_each))
      seeds.push_back(encode({all.begin() + first, all.begin() + std::min(all.size(), first + fragments_each)}));
  }
  return seeds;
}

std::vector<Input> ecal_seeds() {
  std::vector<Input> seeds = simulated_seeds(daq::Detector::ecal, 1, 1);
  const auto pulse = [](int height, int gain_id) {
    ecal::Samples samples{};
    for (int i = 0; i < ecal::sample_count; ++i)
      samples.words[i] = ecal::Samples::word(200 + (i < 4 ? 0 : height / (1 + std::abs(i - 5))), i < 4 ? 1 : gain_id);
    return samples;
  };
  const std::vector<ecal::Digi> digis{
      {0, pulse(90, 1)}, {1, pulse(3000, 2)}, {2, pulse(900, 0)}, {61200, pulse(800, 3)}};
  const auto map = ecal::EndcapMap::from_rules();
  using ecal::Dialect;
  for (const ecal::PackerOptions options :
       {ecal::PackerOptions{Dialect::simulation}, {Dialect::detector, true}, {Dialect::detector, false, true}}) {
    for (const daq::RawFragment& fragment : ecal::pack({.event = 1}, digis, map, options)) {
      if (fragment.fed <= 610 && fragment.fed % 3 == 1) seeds.push_back(encode({fragment}));
    }
  }
  return seeds;
}

std::vector<Input> hcal_seeds() {
  std::vector<Input> seeds = simulated_seeds(daq::Detector::hcal, 1, 0);
  for (const int crate : {24, 22}) {
    std::vector<hcal::BoardData> boards{{crate, 1}, {crate, 3}, {crate, 4, {0x1101, 1, 2, 3}, 0, 2}};
    for (int flavour = 0; flavour < 8; ++flavour) {
      const hcal::ChannelData channel{static_cast<hcal::Flavour>(flavour), flavour, 0, {5, 6, 7, 90, 60, 20, 9, 7}, 3};
      channel.append_to(boards[flavour % 2].words);
      channel.append_to(boards[0].words);
    }
    for (const auto dialect : {hcal::Dialect::detector, hcal::Dialect::simulation})
      seeds.push_back(encode({hcal::pack(1100, {.event = 1}, boards, dialect)}));
  }
  return seeds;
}

/// As in 2016, the map has both kinds of crate, and many cells are in both.
io::Conditions conditions_with_both_crates() {
  hcal::ElectronicsMap map = hcal::ElectronicsMap::from_rules();
  const hcal::ElectronicsMap vme = hcal::ElectronicsMap::from_run1_rules();
  std::ranges::copy(vme.electronics_ids, std::back_inserter(map.electronics_ids));
  std::ranges::copy(vme.detids, std::back_inserter(map.detids));
  io::Conditions conditions = builtin_conditions();
  conditions.add(io::ConditionsEntry::of(map, "both"), {});
  return conditions;
}

std::vector<Input> vme_seeds() {
  std::vector<Input> seeds = simulated_seeds(daq::Detector::hcal, 1, 1, true);
  using hcal::Flavour;
  const std::vector<std::uint8_t> pulse{3, 4, 3, 4, 90, 60, 20, 9, 7, 4, 3, 3};
  hcal::BoardData board{24, 1};
  hcal::ChannelData{Flavour::barrel, 0, 0, pulse, 3}.append_to(board.words);
  for (const int version : {5, 6}) {
    const hcal::HtrData htr{
        0,
        {{Flavour::trigger, 1, 0, {0, 1, 9, 0}, 2},
         {Flavour::qie8, 1, 0, pulse},
         {.flavour = Flavour::long_qie8, .fibre = 1, .channel = 1, .adcs = pulse, .is_marked = true}},
        4,
        version};
    for (const int fed : {700, 718, 724})
      seeds.push_back(encode({hcal::pack_vme(fed, {}, {&htr, 1}), hcal::pack(1100, {}, {&board, 1})}));
  }
  return seeds;
}

std::vector<Input> framing_seeds() {
  const std::vector<std::uint32_t> payload(70, 0x12345678);
  return {encode({daq::make_fragment(20, {}, payload), daq::make_fragment(21, {}, {})})};
}

Target through(std::string name, const std::string& step, std::function<std::vector<Input>()> seeds,
               const Setting& setting = {}) {
  auto engines = std::make_shared<std::optional<BothSchedules>>();
  const auto run = [engines, step, setting](Bytes input) {
    (*engines ? **engines : engines->emplace(step, setting)).run(input);
  };
  return {std::move(name), run, std::move(seeds)};
}

}  // namespace

std::vector<Target> detector_targets() {
  const auto pixel_seeds = [](bool is_run1) {
    std::vector<Input> seeds = simulated_seeds(daq::Detector::pixel, 2, 1, is_run1);
    std::ranges::move(simulated_seeds(daq::Detector::pixel, 108, 1, is_run1), std::back_inserter(seeds));
    return seeds;
  };
  const EventKey run1{.at = {1, 1}, .simulated_era = daq::Era::run1};
  return {through("framing", "daq", framing_seeds),
          through("pixel", "vertices", std::bind_front(pixel_seeds, false)),
          through("phase0_pixel", "vertices", std::bind_front(pixel_seeds, true), {run1}),
          through("ecal", "ecal", ecal_seeds),
          through("hcal", "hcal", hcal_seeds),
          through("vme_hcal", "hcal", vme_seeds, {run1, conditions_with_both_crates})};
}

}  // namespace fedreco::fuzz
