#include <set>

#include "hcal/raw/packer.hpp"
#include "support/damage.hpp"
#include "support/hcal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/schedules.hpp"

namespace fedreco::hcal {
namespace {

using enum ErrorType;
using Types = std::vector<ErrorType>;
using Bytes8 = std::vector<std::uint8_t>;

constexpr daq::EventHeader header{.event = 0x34EDBE, .bx = 0x8F9, .orbit = 0xE39E7};

HalfWords words_of(const std::vector<ChannelData>& channels) {
  HalfWords words;
  for (const ChannelData& channel : channels) channel.append_to(words);
  return words;
}

TEST(HcalPacker, WritesTheWordsOfRealChannels) {
  EXPECT_EQ(words_of({{.flavour = Flavour::qie8, .fibre = 2, .adcs = {2, 3, 4, 4}, .is_marked = true}}),
            (HalfWords{0xD088, 0x0302, 0x0404}));
  EXPECT_EQ(words_of({{Flavour::barrel, 20, 0, {7, 6, 5, 6, 6, 6}, 4, 3}}),
            (HalfWords{0xB0A0, 0x0F07, 0x0306, 0x0705, 0x0B06, 0x4F06, 0x0306}));
}

/// Three boards, each with two channels of eight samples in eight words.
class HcalUnpacker : public ScheduleTest {
 protected:
  static constexpr std::size_t amc = 2;
  static constexpr std::size_t second = 5 + 8;

  static std::vector<BoardData> boards(int count = 3) {
    std::vector<BoardData> all;
    for (int slot = 1; slot <= count; ++slot) {
      all.push_back({24, slot,
                     words_of({{Flavour::barrel, 0, 0, {1, 2, 3, 40, 20, 6, 7, 8}, 3},
                               {Flavour::barrel, 0, 1, {1, 1, 1, 9, 5, 1, 1, 1}, 3, 2}})});
    }
    return all;
  }

  static JobRunner runner_for(bool check_crc, const Tuning& tuning = GetParam()) {
    std::vector<std::pair<Address, CellId>> channels;
    for (int i = 0; i < 30; ++i) channels.push_back({{24, 1 + i / 2, 0, i % 2}, {Subdetector::barrel, 1, 1 + i, 1}});
    for (int i = 0; i < 2; ++i) channels.push_back({{24, 1, 1, i}, {Subdetector::forward, 30, 1, 1 + 2 * i}});
    JobConfig config = job_of("hcal");
    config.check_crc = check_crc;
    return {config, stored(conditions_with(channels)), tuning};
  }

  static Types types(const JobRunner& runner, std::size_t event) {
    return members_of<ErrorType>(runner.errors("hcal/errors", event), &ErrorRecord::type);
  }

  struct Case {
    const char* name;
    daq::RawFragment fragment;
    Types errors;
    Bytes8 slots;  ///< The slot of each expected digi.
  };

  static void expect(const std::vector<Case>& cases, bool check_crc) {
    std::vector<Fragments> events(1);  // The first event has no HCAL data.
    for (const Case& own : cases) events.push_back({own.fragment});
    JobRunner runner = runner_for(check_crc);
    runner.process(runner.block(events));
    EXPECT_EQ(runner["hcal/digis"].offsets[1], 0);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      EXPECT_EQ(types(runner, i + 1), cases[i].errors) << cases[i].name;
      EXPECT_EQ(runner.values<std::uint8_t>("hcal/digis", "slot", i + 1), cases[i].slots) << cases[i].name;
    }
    EXPECT_TRUE(runner.is_all_finite());
    runner.process(runner.block({{}, {}}));
    EXPECT_EQ(runner["hcal/rechits"].offsets.back(), 0);
  }
};

TEST_P(HcalUnpacker, RecordsEachFaultAndKeepsWhatCanBeTrusted) {
  const auto with = [&](std::size_t word, unsigned lowest, unsigned count, std::uint64_t value,
                        Dialect dialect = Dialect::detector) {
    return edited(pack(1100, header, boards(), dialect),
                  [&](Words& words) { set_field(words[word], lowest, count, value); });
  };
  const auto with_second = [&](const std::function<void(BoardData&)>& change) {
    std::vector<BoardData> own = boards();
    change(own[1]);
    return pack(1100, header, own);
  };
  const Bytes8 all{1, 1, 2, 2, 3, 3};
  const Bytes8 outer{1, 1, 3, 3};
  Bytes8 fifteen;
  for (std::uint8_t i = 0; i < 30; ++i) fifteen.push_back(1 + i / 2);
  const auto short_board = edited(pack(1100, header, boards()), [](Words& words) {
    set_field(words[amc + 1], 32, 24, 2);
    words.erase(words.begin() + second + 2, words.begin() + second + 8);
  });
  expect({{"simulated", pack(1100, header, boards(), Dialect::simulation), {}, all},
          {"no board", pack(1100, header, {}), {}, {}},
          {"no board, simulated", pack(1100, header, {}, Dialect::simulation), {}, {}},
          {"size too large", with(amc + 1, 32, 24, 0xFFFFFF), {amc_size}, {1, 1}},
          {"size one too large", with(amc + 1, 32, 24, 9), {amc_size, amc_size}, {1, 1}},
          {"size too large, simulated", with(amc + 2, 32, 24, 9, Dialect::simulation), {amc_size}, {1, 1, 2, 2}},
          {"size 2", short_board, {amc_size}, outer},
          {"size wrongly 0", with(amc + 1, 32, 24, 0), {amc_size, amc_size, unread_words}, {1, 1}},
          {"13 boards", pack(1100, header, boards(13)), {amc13_header}, {fifteen.begin(), fifteen.end() - 4}},
          {"15 boards", pack(1100, header, boards(15)), {amc13_header}, fifteen},
          {"more boards than words",
           edited(pack(1100, header, boards(1)), [](Words& words) { set_field(words[1], 52, 4, 15); }),
           {amc13_header},
           {}},
          {"other format", with(1, 60, 4, 2), {amc13_header}, {}},
          {"old payload", with(second + 1, 44, 4, 0), {unsupported_format}, outer},
          {"not present", with(amc + 1, 58, 1, 0), {amc_status}, outer},
          {"stray continuation", with(amc + 1, 60, 1, 1), {amc_status}, outer},
          {"bad CRC flag", with(amc + 1, 56, 1, 0), {amc_status}, all},
          {"other event", with(second, 32, 24, 7), {uhtr_header}, all},
          {"other slot", with(second + 1, 8, 4, 9), {uhtr_header}, all},
          {"sample before any header",
           with_second([](BoardData& board) { board.words.insert(board.words.begin(), 0x0123); }),
           {stray_samples},
           all},
          {"no header at all",
           with_second([](BoardData& board) { board.words.assign(8, 0x0123); }),
           {stray_samples},
           outer},
          {"link error", with_second([](BoardData& board) { board.words[0] |= 0x800; }), {channel_link}, all},
          {"capid error", with_second([](BoardData& board) { board.words[9] |= 0x400; }), {channel_capid}, all},
          {"half a sample",
           with_second([](BoardData& board) {
             board.words = {0xA000, 0x3001, 0x4000, 0x1001};
           }),
           {channel_length},
           {1, 1, 2, 3, 3}},
          {"unmapped", with_second([](BoardData& board) { board.crate = 99; }), {unmapped_channel}, all}},
         false);

  std::vector<BoardData> large = boards();
  large[0].words.resize(std::size_t{4} * 9300, 0x0005);
  large[2].words.resize(std::size_t{4} * 5200, 0x0005);
  const auto flip = [&](const std::vector<BoardData>& own, int word) {
    return flipped(pack(1100, header, own), word, 1);
  };
  expect({{"undamaged", pack(1100, header, boards()), {}, all},
          {"simulated", pack(1100, header, boards(), Dialect::simulation), {crc_mismatch}, all},
          {"bit in a board", flip(boards(), second + 3), {uhtr_crc, amc13_crc, crc_mismatch}, all},
          {"bit in the block trailer", flip(boards(), 5 + 3 * 8), {amc13_crc, crc_mismatch}, all},
          {"three blocks", pack(1100, header, large), {}, all},
          {"bit in the second block", flip(large, 9000), {uhtr_crc, amc13_crc, crc_mismatch}, all}},
         true);
}

TEST_P(HcalUnpacker, KeepsEveryFlavourAndLength) {
  sim::Random random(7, 0);
  std::vector<ChannelData> channels;
  for (int i = 0; i < 400; ++i) {
    const auto flavour = static_cast<Flavour>(i % 8);
    const int count = flavour == Flavour::qie8 ? 2 + 2 * random.below(5) : i % 3 == 0 ? 8 : 1 + random.below(10);
    const bool can_be_marked = flavour == Flavour::forward || flavour == Flavour::barrel || flavour == Flavour::qie8 ||
                               flavour == Flavour::long_qie8;
    ChannelData data{flavour,
                     random.below(16),
                     random.below(4),
                     {},
                     random.below(count + 1) - 1,
                     random.below(4),
                     random.below(3),
                     0,
                     can_be_marked && i % 5 == 0};
    for (int k = 0; k < count; ++k)
      data.adcs.push_back(static_cast<std::uint8_t>(random.below(flavour >= Flavour::qie8 ? 128 : 256)));
    channels.push_back(data);
  }
  // With this many channels, the board needs several blocks.
  std::vector<ChannelData> many;
  for (int i = 0; i < 8; ++i) many.insert(many.end(), channels.begin(), channels.end());
  const BoardData umnio{38, 2, {0x0012, 0x5678, 0x0003, 0x8007, 2, 5, 0xCDEF, 0x89AB, 6, 1, 0}, 0, 3, 14};
  JobRunner runner = runner_for(true);
  runner.process(runner.block(
      {{pack(1100, header, boards())}, {pack(1100, header, std::array{BoardData{24, 1, words_of(many), 1}, umnio})}}));

  const auto bytes = [&](const char* column) { return runner.values<std::uint8_t>("hcal/digis", column, 1); };
  const auto samples = [&](const char* column) { return runner.values<std::uint8_t>("hcal/samples", column, 1); };
  const std::array columns{bytes("flavour"), bytes("fiber"),   bytes("channel"), bytes("marked"),
                           samples("adc"),   samples("capid"), samples("tdc")};
  const auto& [flavours, fibres, numbers, marks, adcs, capids, tdcs] = columns;
  const auto sois = runner.values<std::int32_t>("hcal/digis", "soi", 1);
  const auto counts = runner.values<std::uint32_t>("hcal/digis", "n_samples", 1);
  const auto firsts = runner.values<std::int32_t>("hcal/digis", "first_sample", 1);
  ASSERT_EQ(flavours.size(), many.size());
  for (std::size_t row = 0; row < many.size(); ++row) {
    const ChannelData& data = many[row];
    const int soi = data.flavour < Flavour::qie8 ? data.soi : data.adcs.size() > 1 ? 1 : -1;
    ASSERT_EQ(
        std::tuple(static_cast<Flavour>(flavours[row]), int{fibres[row]}, int{numbers[row]}, marks[row] == 1,
                   sois[row]),
        std::tuple(data.flavour, data.fibre, data.channel,
                   (data.is_marked && data.flavour != Flavour::barrel) || data.flavour == Flavour::marked_endcap, soi));
    ASSERT_EQ(Bytes8(adcs.begin() + firsts[row], adcs.begin() + firsts[row] + counts[row]), data.adcs) << row;
    if (data.flavour == Flavour::trigger || soi < 0) continue;
    ASSERT_EQ(capids[firsts[row] + soi], (data.first_capid + soi) % 4) << row;
    ASSERT_EQ(tdcs[firsts[row] + soi], data.flavour < Flavour::qie8 ? data.soi_tdc : 0) << row;
  }
  EXPECT_EQ(types(runner, 1), Types{unmapped_channel});
  EXPECT_EQ(runner.values<std::int32_t>("hcal/umnio", "id", 1), (std::vector{5, 6}));
  EXPECT_EQ(runner.values<std::uint32_t>("hcal/umnio", "value", 1), (std::vector{0x89ABCDEFU, 1U}));
  EXPECT_EQ(runner.values<std::uint32_t>("hcal/umnio", "run", 1).at(1), 0x35678);
  EXPECT_EQ(runner.values<std::uint32_t>("hcal/umnio", "orbit", 1).at(1), 0x1239E7);
  EXPECT_EQ(runner.values<std::uint16_t>("hcal/umnio", "spill", 1).at(1), 7);
  EXPECT_EQ(runner.values<std::uint8_t>("hcal/umnio", "event_type", 1).at(1), 14);
  EXPECT_TRUE(runner.is_all_finite());
}

TEST_P(HcalUnpacker, GivesTheSameOnRandomDamageInEverySchedule) {
  sim::Random random(8, 0);
  std::vector<BoardData> own = boards(2);
  for (const int anode : {0, 1}) ChannelData{Flavour::forward, 1, anode, {3, 50, 4}, 1}.append_to(own[0].words);
  own.push_back({38, 3, {0, 1, 0, 0, 1, 5, 6, 7}, 0, 2});
  std::vector<Fragments> events;
  for (int i = 0; i < 100; ++i)
    events.push_back(
        {randomly_damaged(pack(1100, header, own, i % 4 == 0 ? Dialect::simulation : Dialect::detector), random)});
  JobRunner runner = runner_for(true);
  JobRunner other = runner_for(true, other_schedule(GetParam()));
  runner.process(runner.block(events));
  other.process(other.block(events));
  for (std::size_t event = 0; event < events.size(); ++event)
    ASSERT_EQ(runner.bytes(event), other.bytes(event)) << event;
  EXPECT_TRUE(runner.is_all_finite());
  const auto found = runner["hcal/errors"].values<std::uint16_t>("type");
  EXPECT_GE(std::set(found.begin(), found.end()).size(), 10);
}

FEDRECO_ON_EVERY_TEAM_SIZE(HcalUnpacker);

}  // namespace
}  // namespace fedreco::hcal
