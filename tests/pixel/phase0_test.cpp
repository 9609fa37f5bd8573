#include <random>

#include "detectors/pixel/geometry_file.hpp"
#include "detectors/pixel/table_files.hpp"
#include "pixel/modules.hpp"
#include "pixel/results.hpp"
#include "sim/phase0_geometry.hpp"
#include "sim/simulator.hpp"
#include "support/csv.hpp"
#include "support/reference_data.hpp"
#include "support/schedules.hpp"

namespace fedreco::pixel {
namespace {

TEST(Phase0Modules, HaveSevenSizesAndTheirOwnIds) {
  std::map<std::pair<int, int>, int> sizes;
  for (int module = 0; module < phase0.modules(); ++module) {
    EXPECT_EQ(phase0_module(detid_of(phase0, module).value), module);
    ++sizes[{size_of(phase0, module).rows, size_of(phase0, module).columns}];
  }
  const std::map<std::pair<int, int>, int> expected{{{1, 2}, 96},  {{1, 5}, 96}, {{1, 8}, 96}, {{2, 3}, 192},
                                                    {{2, 4}, 192}, {{2, 5}, 96}, {{2, 8}, 672}};
  EXPECT_EQ(sizes, expected);
  for (int module = 0; module < phase1.modules(); ++module) EXPECT_FALSE(phase0_module(detid_of(phase1, module).value));
  const Cabling& cabling = Detector::builtin_phase0().cabling;
  EXPECT_NO_THROW(cabling.validate());
  EXPECT_EQ(cabling.rocs.size(), 15840);
}

class Phase0Clusters : public ScheduleTest {
 protected:
  using Payload = std::vector<std::uint32_t>;

  static EventResult checked(const Fragments& event, const Detector& detector = Detector::builtin_phase0()) {
    EventResult result = reconstruct_events({event}, detector, GetParam()).front();
    expect_same(result, model::reconstruct(event, detector));
    return result;
  }

  static Fragments packed(const std::vector<HitPixel>& pixels) {
    return Packer(Detector::builtin_phase0().cabling).pack({}, pixels);
  }

  static Fragments with_edited_words(Fragments event, const std::function<void(Payload&)>& edit) {
    for (daq::RawFragment& fed : event) {
      const auto all = values_in<std::uint32_t>(fed.bytes);
      Payload words(all.begin() + 2, all.end() - 2);
      edit(words);
      fed = daq::make_fragment(fed.fed, {}, words);
    }
    return event;
  }

  static sim::SimulatedEvent simulated(double pileup) {
    return sim::Simulator({.pileup = pileup, .seed = 5, .with_calorimeters = false, .is_run1 = true}).event(1);
  }
};

TEST_P(Phase0Clusters, FindsEverySimulatedPixelInEveryKindOfModule) {
  const sim::SimulatedEvent event = simulated(30);
  const EventResult result = checked(event.raw.fragments);
  EXPECT_TRUE(result.errors.empty());
  ASSERT_EQ(result.digis.size(), event.pixels.pixels.size());
  std::set<int> rocs_of_modules;
  for (std::size_t i = 0; i < result.digis.size(); ++i) {
    const DigiRow& digi = result.digis[i];
    EXPECT_EQ(make_key(digi[0], digi[1], digi[2]), event.pixels.pixels[i].key);
    EXPECT_EQ(digi[4], std::max<std::int64_t>(182 * digi[3] - 5547, 100));
    rocs_of_modules.insert(size_of(phase0, static_cast<int>(digi[0])).rocs());
  }
  EXPECT_EQ(rocs_of_modules, (std::set{2, 5, 6, 8, 10, 16}));
}

TEST_P(Phase0Clusters, KeepsAWeakPixelAsADigiThatJoinsNothing) {
  // 35 counts are 823 electrons, and 36 are 1005.
  const auto row_of_three = [](std::uint8_t middle) {
    return packed({{make_key(7, 9, 20), 60}, {make_key(7, 9, 21), middle}, {make_key(7, 9, 22), 60}});
  };
  EXPECT_EQ(checked(row_of_three(36)).clusters, (std::vector<ClusterRow>{{7, 3, 11751, 9, 9, 20, 22}}));
  Detector without_cut = Detector::builtin_phase0();
  without_cut.thresholds = {0, 0};
  for (const Detector& detector : {Detector::builtin_phase0(), without_cut}) {
    EXPECT_EQ(checked(row_of_three(35), detector).digis,
              (std::vector<DigiRow>{{7, 9, 20, 60, 5373, 0}, {7, 9, 21, 35, 823, -1}, {7, 9, 22, 60, 5373, 1}}));
  }
}

TEST_P(Phase0Clusters, AgreesWithTheModelOnDensePatternsWithWeakPixels) {
  std::mt19937 random(21);
  Detector detector = Detector::builtin_phase0();
  detector.thresholds = {9000, 4000};
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<HitPixel> pixels;
    for (const int module : {0, 32, 159, 160, 768, 769, 1439}) {
      for (int place = 0; place < 400; ++place) {
        if (static_cast<int>(random() % 24) > trial) continue;
        pixels.push_back(
            {make_key(module, 60 + place % 20, 42 + place / 20), static_cast<std::uint8_t>(28 + random() % 24)});
      }
    }
    if (trial % 4 == 3) pixels.push_back(pixels[random() % pixels.size()]);
    checked(packed(pixels), detector);
  }
}

TEST_P(Phase0Clusters, RecordsEachStatusWordByItsRule) {
  constexpr std::int64_t no_module = 0xFFFFFFFF;
  const auto word = [](std::uint32_t link, std::uint32_t roc, std::uint32_t rest) {
    return link << 26U | roc << 21U | rest;
  };
  const auto module_on = [](int fed, int link, int roc) -> std::int64_t {
    return std::ranges::find_if(
               Detector::builtin_phase0().cabling.rocs,
               [&](const CabledRoc& own) { return own.fed == fed && own.link == link && own.roc == roc; })
        ->detid;
  };
  const std::int64_t module = module_on(0, 3, 1);
  const std::vector<ErrorRow> expected{{0, 25, module, word(3, 25, 0)},
                                       {0, 28, no_module, word(3, 28, 1)},
                                       {0, 29, module_on(0, 15, 1), word(3, 29, 0x302)},
                                       {0, 30, module, word(3, 30, 0x080)},
                                       {0, 40, module, word(3, 30, 0x400)},
                                       {0, 40, module, word(3, 30, 0x900)},
                                       {0, 31, module, word(3, 31, 7)},
                                       {0, 36, module, word(3, 9, 0x280)},
                                       {0, 36, no_module, word(37, 1, 0x280)},
                                       {0, 37, module, word(3, 1, 0x180)},
                                       {32, 30, no_module, word(1, 30, 0x080)},
                                       {32, 36, no_module, word(1, 22, 0x280)},
                                       {32, 37, module_on(32, 1, 21), word(1, 21, 0x180)}};
  const Payload silent{word(0, 26, 9), word(0, 27, 9), word(3, 29, 1U << 20U | 2), 0};
  std::map<std::int64_t, Payload> payloads{{0, silent}, {32, silent}};
  for (const ErrorRow& error : expected) payloads[error[0]].push_back(static_cast<std::uint32_t>(error[3]));
  EXPECT_EQ(checked({daq::make_fragment(0, {}, payloads[0]), daq::make_fragment(32, {}, payloads[32])}).errors,
            expected);
}

TEST_P(Phase0Clusters, JoinsTheHalvesOfAModuleThatTwoFedsRead) {
  const Fragments event = packed({{make_key(0, 79, 20), 60}, {make_key(0, 80, 20), 60}, {make_key(1, 5, 5), 60}});
  ASSERT_EQ(checked({event[0]}).digis.size(), 1);
  ASSERT_EQ(checked({event[3]}).digis.size(), 1);
  EXPECT_EQ(checked(event).clusters,
            (std::vector<ClusterRow>{{0, 2, 10746, 79, 80, 20, 20}, {1, 1, 5373, 5, 5, 5, 5}}));

  // A group ends with its event, and does not need all its FEDs.
  const daq::RawFragment cut{1, {event[1].bytes.begin(), event[1].bytes.end() - 3}};
  const std::vector<EventResult> results = reconstruct_events(
      {{event[0]}, {event[3]}, {event[0], cut, event[3], event[3]}}, Detector::builtin_phase0(), GetParam());
  EXPECT_EQ(results[0].clusters.size() + results[1].clusters.size(), 2);
  EXPECT_EQ(results[2].clusters, (std::vector<ClusterRow>{{0, 2, 10746, 79, 80, 20, 20}}));
  EXPECT_EQ(results[2].errors.size(), 2);
}

TEST_P(Phase0Clusters, GivesTheSameForAnyOrderOfLinksOrWords) {
  std::mt19937 random(22);
  const Fragments event = simulated(20).raw.fragments;
  const EventResult expected = checked(event);
  const auto odd_links_first = [](Payload& words) {
    std::ranges::stable_partition(words, [](std::uint32_t word) { return (word >> 26U & 1U) != 0; });
  };
  expect_same(checked(with_edited_words(event, odd_links_first)), expected);
  expect_same(checked(with_edited_words(event, [&](Payload& words) { std::ranges::shuffle(words, random); })),
              expected);
}

TEST_P(Phase0Clusters, AgreesWithTheModelOnRandomWords) {
  std::mt19937 random(23);
  const auto spoil = [&](Payload& words) {
    for (std::uint32_t& each : words) each ^= random() % 8 == 0 ? 1U << random() % 32 : 0;
    for (std::size_t left = random() % 100; left > 0; --left) words.push_back(random());
  };
  EXPECT_GT(checked(with_edited_words(simulated(10).raw.fragments, spoil)).errors.size(), 1000);
}

FEDRECO_ON_EVERY_SCHEDULE(Phase0Clusters);

class ReferencePhase0 : public WithReferenceData<> {
 protected:
  std::filesystem::path folder = reference_data() / "run1";
};

TEST_F(ReferencePhase0, ReadsBothVersionsOfTheCabling) {
  for (const auto& [version, date] : {std::pair{"16", 2009'02'09}, {"17", 2012'02'29}}) {
    const Cabling cabling = Cabling::from_table(
        io::read_pixel_cabling(folder / (std::string("pixelToLNK_v") + version + ".txt.gz")).to_table());
    EXPECT_EQ(cabling.date, date);
    const Csv expected(folder / (std::string("pixel_rocs_v") + version + ".csv.gz"));
    ASSERT_EQ(cabling.rocs.size(), expected.size());
    for (std::size_t row = 0; row < expected.size(); ++row) {
      const CabledRoc& roc = cabling.rocs[row];
      const RocPlace place = place_of_roc(phase0, roc.module, {roc.detid}, roc.roc_in_module);
      const std::map<std::string, std::int64_t> found{{"fed", roc.fed},
                                                      {"link", roc.link},
                                                      {"roc", roc.roc},
                                                      {"detid", roc.detid},
                                                      {"roc_in_module", roc.roc_in_module},
                                                      {"row0", place.row},
                                                      {"col0", place.col},
                                                      {"row_step", place.is_upper ? -1 : 1},
                                                      {"col_step", place.is_upper ? 1 : -1}};
      for (const auto& [column, value] : found)
        ASSERT_EQ(value, expected.whole(row, column)) << column << " in row " << row;
    }
  }
}

TEST_F(ReferencePhase0, BuildsCmssDesignFromRules) {
  const tracking::Geometry expected = io::read_pixel_geometry(folder / "pixel_modules_design.csv.gz");
  const Csv sizes(folder / "pixel_modules_design.csv.gz");
  tracking::Geometry design = sim::phase0_design();
  for (int index = 0; index < phase0.modules(); ++index) {
    tracking::Module other = expected.modules.at(index);
    EXPECT_EQ(design.modules[index].detid, other.detid);
    EXPECT_EQ(roc_rows * size_of(phase0, index).rows, sizes.whole(index, "rows"));
    EXPECT_EQ(roc_columns * size_of(phase0, index).columns, sizes.whole(index, "columns"));
    const auto theirs = values_of(other);
    for (std::size_t k = 0; const tracking::ModuleValue& ours : values_of(design.modules[index]))
      ASSERT_NEAR(*ours.value, *theirs[k++].value, 1e-4) << ours.name << " of module " << index;
  }
}

TEST_F(ReferencePhase0, MovesTheDesignCloseToTheAlignedTable) {
  const tracking::Geometry aligned = io::read_pixel_geometry(folder / "pixel_modules_aligned.csv.gz");
  std::vector<double> distances;
  for (std::size_t i = 0; const tracking::Module& module : sim::phase0_as_installed().modules) {
    const std::array<float, 3>& centre = aligned.modules.at(i++).centre;
    distances.push_back(
        std::hypot(module.centre[0] - centre[0], module.centre[1] - centre[1], module.centre[2] - centre[2]));
  }
  std::ranges::sort(distances);
  EXPECT_LT(distances[distances.size() / 2], 0.016);
  EXPECT_LT(distances[distances.size() * 95 / 100], 0.033);
}

}  // namespace
}  // namespace fedreco::pixel
