#include <random>

#include "pixel/packer.hpp"
#include "pixel/results.hpp"
#include "sim/simulator.hpp"
#include "support/schedules.hpp"

namespace fedreco::pixel {
namespace {

using Words = std::vector<std::uint32_t>;
constexpr std::int64_t none = 0xFFFFFFFF;

daq::RawFragment fragment(std::uint16_t fed, const Words& words) { return daq::make_fragment(fed, {}, words); }

constexpr std::uint32_t word(std::uint32_t link, std::uint32_t roc, std::uint32_t rest) {
  return link << 26U | roc << 21U | rest;
}

Fragments simulated(std::uint64_t index, double pileup = 8) {
  return sim::Simulator({.pileup = pileup, .seed = 5, .with_calorimeters = false}).event(index).raw.fragments;
}

Fragments packed(const std::vector<HitPixel>& pixels) { return Packer(Detector::builtin().cabling).pack({}, pixels); }

Words payload(const daq::RawFragment& from) {
  const auto words = values_in<std::uint32_t>(from.bytes);
  return {words.begin() + 2, words.end() - 2};
}

/// FED 1200 with a layer-1 module on link 1, a layer-2 module on link 2 whose ROC 2 is bad, and nothing else.
struct SmallDetector : Detector {
  static constexpr std::uint32_t inner = DetId::barrel(1, 1, 1).value;
  static constexpr std::uint32_t outer = DetId::barrel(2, 1, 1).value;

  SmallDetector() : Detector(builtin()) {
    cabling.rocs = {{1200, 1, 1, inner, 0, 0, false},
                    {1200, 1, 2, inner, 1, 0, false},
                    {1200, 2, 1, outer, 0, 96, false},
                    {1200, 2, 2, outer, 1, 96, true}};
  }
};

class RawToClusters : public ScheduleTest {
 protected:
  static EventResult run(const Fragments& event, const Detector& detector = Detector::builtin(), bool crc = true) {
    return reconstruct_events({event}, detector, GetParam(), crc).front();
  }

  /// Runs the kernels, and compares their result with the model.
  static EventResult checked(const Fragments& event, const Detector& detector = Detector::builtin()) {
    EventResult result = run(event, detector);
    expect_same(result, model::reconstruct(event, detector));
    return result;
  }

  static std::vector<ErrorRow> errors_of(const Words& words) {
    return checked({fragment(1200, words)}, SmallDetector()).errors;
  }
};

TEST_P(RawToClusters, DecodesFourWordsOfCmssEvent) {
  // Only the modules of the four words are cabled. The gains follow the rule that made the reference table.
  Detector detector = Detector::builtin();
  detector.cabling.rocs = {{1200, 27, 1, DetId::barrel(1, 3, 7).value, 0, 22, false},
                           {1200, 15, 1, DetId::barrel(2, 7, 5).value, 0, 148, false},
                           {1200, 15, 2, DetId::barrel(2, 7, 5).value, 1, 148, false},
                           {1248, 47, 1, DetId::barrel(2, 7, 1).value, 8, 144, false},
                           {1296, 25, 1, DetId::endcap(2, 1, 5, 1).value, 0, 1244, false},
                           {1296, 25, 8, DetId::endcap(2, 1, 5, 1).value, 7, 1244, false}};
  detector.gains.scale = {1, 1.0F / 32, -15, 0.5F, 50, -670, 47, -60};
  for (int cell = 0; cell < gain_cells(phase1); ++cell) {
    const int module = cell / 832;
    const int col = cell % 832 / 2;
    detector.gains.gain_codes[cell] = 66 + (module + 3 * col + 5 * (cell % 2)) % 7;
    detector.gains.pedestal_codes[cell] = 60 + (2 * module + col + 3 * (cell % 2)) % 11;
  }
  const Fragments event{fragment(1200, {0x6C231940, 0x3C5029FF}), fragment(1248, {0xBC392A28}),
                        fragment(1296, {0x650D8025})};
  EXPECT_EQ(run(event, detector).digis, (std::vector<DigiRow>{{22, 134, 6, 64, 6352, 0},
                                                              {144, 100, 50, 40, 3722, -1},
                                                              {148, 99, 85, 255, 34455, 1},
                                                              {1244, 16, 25, 37, 2832, -1}}));
}

TEST_P(RawToClusters, TakesNoEvents) { EXPECT_TRUE(reconstruct_events({}, Detector::builtin(), GetParam()).empty()); }

TEST_P(RawToClusters, FindsNoErrorInEmptyOrAbsentFeds) {
  Fragments event = simulated(0);
  event[3].bytes.clear();
  event[4] = daq::make_fragment(event[4].fed, {.event = 1}, {});
  event.erase(event.begin() + 5);
  const EventResult result = checked(event);
  EXPECT_TRUE(result.errors.empty());
  EXPECT_GT(result.clusters.size(), 500);
}

TEST_P(RawToClusters, KeepsEventsWithoutPixelsBetweenBusyOnes) {
  const std::vector<Fragments> events{{}, simulated(1), {}, packed({}), simulated(2), {}};
  const std::vector<EventResult> results = reconstruct_events(events, Detector::builtin(), GetParam());
  for (std::size_t i = 0; i < events.size(); ++i) {
    expect_same(results[i], model::reconstruct(events[i], Detector::builtin()));
    EXPECT_EQ(results[i].clusters.empty(), i != 1 && i != 4);
  }
}

TEST_P(RawToClusters, MakesOneClusterOfAFullModuleAndSaturatesItsCharge) {
  Detector detector = Detector::builtin();
  detector.gains.scale.min_gain = 20;
  std::vector<HitPixel> pixels;
  pixels.reserve(66560);
  for (int i = 0; i < 66560; ++i) pixels.push_back({make_key(700, i % 160, i / 160), 255});
  const EventResult result = checked(packed(pixels), detector);
  EXPECT_EQ(result.digis.back(), (DigiRow{700, 159, 415, 255, 65535, 0}));
  EXPECT_EQ(result.clusters, (std::vector<ClusterRow>{{700, 66560, 0xFFFFFFFF, 0, 159, 0, 415}}));
}

TEST_P(RawToClusters, KeepsEveryOneOf16640IsolatedPixels) {
  std::vector<HitPixel> pixels;
  pixels.reserve(16640);
  for (int i = 0; i < 16640; ++i) pixels.push_back({make_key(12, i % 80 * 2, i / 80 * 2), 200});
  EXPECT_EQ(checked(packed(pixels)).modules, (std::vector<ModuleRow>{{12, 0, 16640, 0}}));
}

TEST_P(RawToClusters, CountsAModuleOfDuplicatesOnly) {
  std::vector<HitPixel> pixels(15, {make_key(300, 5, 5), 100});
  pixels.insert(pixels.end(), {{make_key(300, 9, 9), 90}, {make_key(300, 9, 9), 91}, {make_key(301, 9, 9), 200}});
  const EventResult result = checked(packed(pixels));
  EXPECT_EQ(result.modules, (std::vector<ModuleRow>{{300, -1, 0, 17}, {301, 0, 1, 0}}));
  EXPECT_EQ(result.digis.size(), 1);
}

TEST_P(RawToClusters, RecordsEachStatusWordByItsRule) {
  const Words recorded{word(2, 25, 7),     word(2, 28, 0),     word(2, 29, 1U << 20U),
                       word(2, 30, 0x800), word(2, 30, 0x100), word(2, 31, 3)};
  const std::vector<int> types{25, 28, 29, 30, 40, 31};
  std::vector<ErrorRow> expected;
  expected.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i)
    expected.push_back({1200, types[i], SmallDetector::outer, recorded[i]});
  EXPECT_EQ(errors_of(recorded), expected);
  EXPECT_TRUE(
      errors_of({word(2, 26, 1), word(2, 27, 1), word(2, 29, 5), word(2, 30, 0x900), word(2, 30, 0), word(9, 25, 0), 0})
          .empty());
  EXPECT_EQ(errors_of({word(9, 31, 0)}), (std::vector<ErrorRow>{{1200, 31, none, word(9, 31, 0)}}));
}

TEST_P(RawToClusters, RecordsBadLinksRocsAndAddresses) {
  constexpr std::uint32_t legal = 0x0210;
  const std::vector<ErrorRow> expected{
      {1200, 35, none, word(0, 1, legal)},
      {1200, 35, none, word(3, 1, legal)},
      {1200, 35, none, word(49, 1, legal)},
      {1200, 35, none, word(63, 9, legal)},
      {1200, 36, SmallDetector::inner, word(1, 0, legal)},
      {1200, 36, SmallDetector::inner, word(1, 3, legal)},
      {1200, 36, SmallDetector::inner, word(1, 9, legal)},
      {1200, 36, SmallDetector::inner, word(1, 24, legal)},
      {1200, 37, SmallDetector::inner, word(1, 1, 80U << 8U)},
      {1200, 37, SmallDetector::inner, word(1, 1, 52U << 15U)},
      {1200, 37, SmallDetector::outer, word(2, 1, 1U << 8U)},
      {1200, 37, SmallDetector::outer, word(2, 1, 162U << 8U)},
      {1200, 37, SmallDetector::outer, word(2, 1, 26U << 16U | legal)},
  };
  Words words;
  for (const ErrorRow& error : expected) words.push_back(static_cast<std::uint32_t>(error[3]));
  EXPECT_EQ(errors_of(words), expected);
}

TEST_P(RawToClusters, DropsWordsOfABadRocWithoutARecord) {
  const EventResult result = checked({fragment(1200, {word(2, 2, 0x0280), word(2, 2, 0)})}, SmallDetector());
  EXPECT_TRUE(result.errors.empty() && result.modules.empty());
}

TEST_P(RawToClusters, CallsEveryLinkOfAnUncabledFedBad) {
  EXPECT_EQ(checked({fragment(1349, {word(1, 1, 0x0280)})}).errors,
            (std::vector<ErrorRow>{{1349, 35, none, word(1, 1, 0x0280)}}));
}

TEST_P(RawToClusters, DecodesAFedWithFramingFaultsAndPutsRecordsInOrder) {
  const daq::RawFragment sound = fragment(1200, {word(1, 1, 0x0280), word(1, 28, 0)});
  const daq::RawFragment damaged = flipped(flipped(sound, 0, 1U << 8U), -1, 0x1000000100000000);
  const EventResult result = run({damaged}, SmallDetector(), false);
  const std::int64_t trailer = load<std::uint32_t>(damaged.bytes, 16);
  EXPECT_EQ(result.errors, (std::vector<ErrorRow>{{1200, 32, none, 1201 << 8},
                                                  {1200, 28, SmallDetector::inner, word(1, 28, 0)},
                                                  {1200, 33, none, trailer},
                                                  {1200, 34, none, trailer}}));
  EXPECT_EQ(result.clusters.size(), 1);
}

TEST_P(RawToClusters, DecodesAFedWithABadCrcOrTriggerCounter) {
  Fragments event = simulated(3);
  EventResult expected = run(event);
  event[7] = flipped(event[7], -1, 1U << 16U);
  event[9] = daq::make_fragment(event[9].fed, {.event = 77}, payload(event[9]));
  expected.errors = {{event[7].fed, 1, none, daq::bit_field(event[7].frame().trailer.word, 0, 32)},
                     {event[9].fed, 2, none, 0x51000000 + 77}};
  expect_same(run(event), expected);
}

TEST_P(RawToClusters, SkipsAFedWhoseCrcWasBadUpstreamOrThatComesAgain) {
  const daq::RawFragment sound = fragment(1200, {word(1, 1, 0x0280), word(1, 28, 0)});
  const EventResult upstream = run({flipped(sound, -1, 4)}, SmallDetector());
  EXPECT_TRUE(upstream.modules.empty());
  EXPECT_EQ(upstream.errors,
            (std::vector<ErrorRow>{{1200, 39, none, daq::bit_field(sound.frame().trailer.word, 0, 32) | 4}}));

  EventResult expected = run({sound}, SmallDetector());
  expected.errors.push_back({1200, 5, none, 1200 << 8});
  expect_same(run({sound, sound}, SmallDetector()), expected);
}

TEST_P(RawToClusters, GivesTheSameElectronsAsPlainFloatsWithInexactGains) {
  std::mt19937 random(11);
  Detector detector = Detector::builtin();
  for (auto* codes : {&detector.gains.gain_codes, &detector.gains.pedestal_codes}) {
    std::ranges::generate(*codes, [&] { return static_cast<std::uint8_t>(random()); });
  }
  const Fragments event = simulated(4, 40);
  for (const GainForm form : {GainForm::run2, GainForm::run3}) {
    const float unit = form == GainForm::run2 ? 1 : 47.3F;
    detector.gains.scale = {1.2345F * unit, 0.0213F * unit, -13.37F, 0.2371F};
    detector.gains.set_form(form);
    detector.thresholds = {form == GainForm::run2 ? 2000U : 4000U, 4000};
    const std::vector<DigiRow> digis = checked(event, detector).digis;
    // The event must include dead and noisy cells, digis at the minimum charge, and saturated digis.
    EXPECT_LT(digis.size(), model::reconstruct(event, Detector::builtin()).digis.size());
    for (const std::int64_t limit : {100, 65535}) {
      EXPECT_TRUE(std::ranges::any_of(digis, [&](const DigiRow& row) { return row[4] == limit; })) << limit;
    }
  }
}

TEST_P(RawToClusters, GivesTheSameForAnyOrderOfAFedsWords) {
  std::mt19937 random(12);
  Fragments event = simulated(5, 30);
  const EventResult expected = checked(event);
  for (daq::RawFragment& fed : event) {
    Words words = payload(fed);
    std::shuffle(words.begin(), words.end(), random);
    fed = fragment(fed.fed, words);
  }
  expect_same(run(event), expected);
}

TEST_P(RawToClusters, AgreesWithTheModelOnRandomWords) {
  std::mt19937 random(13);
  Fragments event = simulated(6);
  for (daq::RawFragment& fed : event) {
    Words words = payload(fed);
    for (std::uint32_t& each : words) each ^= random() % 8 == 0 ? 1U << random() % 32 : 0;
    for (std::size_t left = random() % 40; left > 0; --left) words.push_back(random());
    fed = fragment(fed.fed, words);
  }
  EXPECT_GT(checked(event).errors.size(), 1000);
}

FEDRECO_ON_EVERY_SCHEDULE(RawToClusters);

}  // namespace
}  // namespace fedreco::pixel
