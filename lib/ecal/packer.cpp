#include "ecal/packer.hpp"

#include <algorithm>

#include "daq/crc16.hpp"
#include "ecal/dcc_format.hpp"

namespace fedreco::ecal {
namespace {

using Word = std::uint64_t;
using TowerDigis = std::array<const Samples*, tower_crystals>;
using DccDigis = std::array<TowerDigis, dcc_towers>;

constexpr Word tcc_marker = 0x6000000060000000;
constexpr Word srp_marker = 0x8000000080000000;
constexpr Word simulated_tower_marker = 0xC0000000A0000000;
constexpr Word monitor_words = 31;

int crystals_in(const TowerDigis& tower) {
  return tower_crystals - static_cast<int>(std::ranges::count(tower, nullptr));
}

class FragmentWriter {
 public:
  FragmentWriter(const daq::EventHeader& event, int dcc, const DccDigis& digis, const PackerOptions& options)
      : dcc_(dcc), digis_(digis), options_(options), is_real_(options.dialect == Dialect::detector) {
    write_header(event);
    write_trigger_blocks();
    write_readout_flags();
    for (int channel = 1; channel <= dcc_towers; ++channel) write_tower(channel);
    for (int channel = dcc_towers + 1; options.monitors && channel <= dcc_channels; ++channel) {
      add_block(tower_header(channel, monitor_words), TowerHeader::marker, monitor_words);
    }
    words_.push_back(daq::FedTrailer::without_crc(words_.size() + 1).word);
    words_[1] |= words_.size();
    if (is_real_) words_.back() |= Word{daq::crc16::of_fragment(words_)} << 16U;
  }

  [[nodiscard]] daq::RawFragment fragment() const {
    const Bytes bytes = bytes_of(words_);
    return {fed(), {bytes.begin(), bytes.end()}};
  }

 private:
  [[nodiscard]] std::uint16_t fed() const { return static_cast<std::uint16_t>(first_fed - 1 + dcc_); }
  [[nodiscard]] DccHeader header() const { return {words_.data()}; }

  void add_block(Word first, Word marker, std::size_t length) {
    words_.push_back(first);
    words_.insert(words_.end(), length - 1, marker);
  }

  void write_header(const daq::EventHeader& event) {
    const Word first =
        daq::FedHeader::physics(fed(), event.event, static_cast<Word>(std::max(event.bx, 0))).word | 0x18U;
    words_ = {first + (options_.monitors ? Word{1} << 56U : 0), Word{1} << 56U | Word{event.run & 0xFFFFFFU} << 32U,
              Word{2} << 56U | (is_real_ ? Word{2} << 48U : 0),
              Word{3} << 56U | (options_.full_readout ? 0 : Word{1} << 32U) |
                  (static_cast<Word>(std::max<std::int64_t>(event.orbit, 0)) & 0xFFFFFFFFU)};
    for (Word number = 4; number < dcc_header_words; ++number) words_.push_back((is_real_ ? number : 4) << 56U);
    for (int tower = 0; tower < dcc_towers; ++tower) {
      if (crystals_in(digis_[tower]) == 0) words_[4 + tower / 14] |= Word{status::suppressed} << (4 * (tower % 14));
    }
  }

  /// All trigger primitives in these blocks are 0.
  void write_trigger_blocks() {
    const auto add = [&](int id, Word towers, int length) {
      add_block(tcc_marker | Word{1} << 55U | towers << 48U | header().block_stamp() | static_cast<Word>(id),
                tcc_marker, length);
    };
    if (is_barrel_dcc(dcc_)) {
      add(barrel_tcc_id(dcc_), dcc_towers, barrel_tcc_words);
      return;
    }
    for (int card = 0; card < 4; ++card) add(endcap_tcc_ids(dcc_)[card], card % 2 == 0 ? 16 : 28, endcap_tcc_words);
  }

  void write_readout_flags() {
    const std::size_t first = words_.size() + 1;
    add_block(srp_marker | Word{dcc_towers} << 48U | header().block_stamp() | static_cast<Word>((dcc_ - 1) / 3 + 1),
              srp_marker, srp_words);
    for (int channel = 1; channel <= dcc_towers; ++channel) {
      const int crystals = crystals_in(digis_[channel - 1]);
      const int place = srp_flag_place(channel, is_real_ && is_plus_barrel_dcc(dcc_));
      words_[first + place / 64] |= Word{crystals == 0 ? 0U : crystals < tower_crystals ? 1U : 3U} << (place % 64);
    }
  }

  [[nodiscard]] Word tower_header(int channel, Word length) const {
    const Word simulated_stamp = is_barrel_dcc(dcc_)
                                     ? (header().block_stamp() - (Word{1} << 32U)) & DccHeader::stamp_bits
                                     : header().block_stamp();
    const Word common = length << 48U | Word{sample_count} << 8U | static_cast<Word>(channel);
    return common |
           (is_real_ ? TowerHeader::marker | header().tower_stamp() : simulated_tower_marker | simulated_stamp);
  }

  void write_tower(int channel) {
    const TowerDigis& tower = digis_[channel - 1];
    if (crystals_in(tower) == 0) return;
    words_.push_back(
        tower_header(channel, 1 + crystal_words * (options_.full_readout ? tower_crystals : crystals_in(tower))));
    Samples zeros{};
    zeros.words.fill(Samples::word(0, 1));
    for (unsigned place = 0; place < tower_crystals; ++place) {
      if (tower[place] == nullptr && !options_.full_readout) continue;
      const Samples& samples = tower[place] == nullptr ? zeros : *tower[place];
      std::array<Word, crystal_words> block{TowerHeader::marker | (place % 5 + 1) << 4U | (place / 5 + 1),
                                            TowerHeader::marker, TowerHeader::marker};
      for (int i = 0; i < sample_count; ++i) block[(i + 1) / 4] |= Word{samples.words[i]} << (16 * ((i + 1) % 4));
      words_.insert(words_.end(), block.begin(), block.end());
    }
  }

  int dcc_;
  const DccDigis& digis_;
  PackerOptions options_;
  bool is_real_;
  std::vector<Word> words_;
};

}  // namespace

std::vector<daq::RawFragment> pack(const daq::EventHeader& event, std::span<const Digi> digis, const EndcapMap& map,
                                   const PackerOptions& options) {
  std::vector<DccDigis> by_dcc(dcc_count);
  for (const Digi& digi : digis) {
    const ElectronicsId id = map.electronics_of(static_cast<int>(digi.crystal));
    by_dcc.at(id.dcc - 1).at(id.channel - 1).at(id.index() % tower_crystals) = &digi.samples;
  }
  std::vector<daq::RawFragment> fragments;
  for (int dcc = 1; dcc <= dcc_count; ++dcc)
    fragments.push_back(FragmentWriter(event, dcc, by_dcc[dcc - 1], options).fragment());
  return fragments;
}

}  // namespace fedreco::ecal
