#include "hcal/raw/packer.hpp"

#include <algorithm>

#include "daq/crc16.hpp"
#include "daq/crc32.hpp"
#include "hcal/raw/amc13_format.hpp"

namespace fedreco::hcal {
namespace {

using Word = std::uint64_t;
using Words = std::vector<Word>;

constexpr Word to_word(int value) { return static_cast<Word>(value); }

int header_of(const ChannelData& data) {
  const int common = 0x8000 | static_cast<int>(data.flavour) << 12 | static_cast<int>(data.error_bits) << 10;
  const int marked = data.is_marked ? 1 : 0;
  if (data.flavour <= Flavour::marked_endcap) return common | data.first_capid << 8 | data.fibre << 3 | data.channel;
  if (data.flavour <= Flavour::barrel) return common | marked << 8 | data.fibre << 3 | data.channel;
  if (data.flavour == Flavour::trigger) return common | data.fibre << 4 | data.channel;
  if (data.flavour == Flavour::technical) return 0xFF00 | data.fibre << 2 | data.channel;
  return common | data.first_capid << 8 | marked << 7 | data.fibre << 2 | data.channel;
}

/// Stores in the high half of the last word the CRC-32 of everything before it.
void add_crc32(Words& words) {
  words.back() |= Word{daq::crc32::whole(0, words.data(), 0, 2 * words.size() - 1)} << 32U;
}

struct Stamp {
  Word event;
  Word crossing;
  Word orbit;
};

Words payload_of(const BoardData& board, Stamp stamp, Dialect dialect) {
  const bool is_real = dialect == Dialect::detector;
  HalfWords halves = board.words;
  halves.resize(round_up<std::size_t>(halves.size() + (is_real ? 0 : 1), 4),
                is_real ? ChannelWords::padding : ChannelWords::simulated_padding);
  Words words(uhtr_frame_words + halves.size() / 4);
  const Word size = is_real ? words.size() : board.words.size();
  words[0] = size | (is_real ? to_word(board.slot) << 56U | stamp.event << 32U | stamp.crossing << 20U : 0);
  words[1] = to_word(board.format) << 44U | to_word(is_real ? board.event_type : 1) << 40U |
             (is_real ? stamp.orbit & 0xFFFFU : 0) << 16U |
             to_word(board.presamples << 12 | board.slot << 8 | board.crate);
  std::ranges::copy(bytes_of(halves), reinterpret_cast<std::byte*>(&words[uhtr_header_words]));
  words.back() = size | (is_real ? (stamp.event & 0xFFU) << 24U : 0);
  if (is_real) add_crc32(words);
  return words;
}

std::size_t piece_count(const Words& payload) {
  return payload.size() < 5119 ? 1 : (payload.size() - 1023) / piece_words + 1;
}

/// Appends one block: its header, its AMC words, and piece `number` of each payload that has such a piece.
void add_block(const std::vector<Words>& payloads, std::size_t number, Word orbit, Words& words) {
  const std::size_t header = words.size();
  words.push_back(Word{1} << 60U | (orbit & 0xFFFFFFFFU) << 4U);
  Words pieces;
  for (const Words& payload : payloads) {
    if (number >= piece_count(payload)) continue;
    const bool has_more = number + 1 < piece_count(payload);
    const auto piece = std::span(payload).subspan(number * piece_words, has_more ? piece_words : std::dynamic_extent);
    words[header] += Word{1} << 52U;
    words.push_back((has_more ? AmcWord::more_bit : 0) | (number > 0 ? AmcWord::continuation_bit : 0) |
                    Word{0x0F} << 56U | (number == 0 ? payload.size() : piece.size()) << 32U | number << 20U |
                    Word{UhtrHeader{payload.data()}.slot()} << 16U | (payload[1] & 0xFFFFU));
    pieces.insert(pieces.end(), piece.begin(), piece.end());
  }
  words.insert(words.end(), pieces.begin(), pieces.end());
}

}  // namespace

void ChannelData::append_to(HalfWords& words) const {
  const auto add = [&](int word) { words.push_back(static_cast<std::uint16_t>(word)); };
  add(header_of(*this));
  for (int i = 0; i < std::ssize(adcs); ++i) {
    const int adc = adcs[i];
    const int capid = (first_capid + i) % 4;
    const int is_soi = i == soi ? 1 : 0;
    const int tdc = is_soi == 1 && soi_tdc >= 0 ? soi_tdc : 63;
    if (flavour <= Flavour::marked_endcap) add(is_soi << 14 | tdc << 8 | adc);
    if (flavour == Flavour::barrel) add(is_soi << 14 | capid << 10 | (tdc & 3) << 8 | adc);
    if (flavour == Flavour::trigger) add(is_soi << 14 | 1 << 13 | adc);
    if (flavour == Flavour::qie8 && i % 2 == 1) add(adc << 8 | adcs[i - 1]);
    if (flavour >= Flavour::long_qie8) add(1 << 10 | capid << 8 | adc);
    if (flavour != Flavour::forward) continue;
    add(is_soi << 13 | 1 << 12 | adc);
    add(1 << 14 | capid << 12 | tdc);
  }
}

daq::RawFragment pack(int fed, const daq::EventHeader& event, std::span<const BoardData> boards, Dialect dialect) {
  const Stamp stamp{event.event & 0xFFFFFFU, to_word(std::max(event.bx, 0)),
                    static_cast<Word>(std::max<std::int64_t>(event.orbit, 0))};
  std::vector<Words> payloads;
  std::size_t blocks = 1;
  std::size_t length = 2;
  for (const BoardData& board : boards) {
    payloads.push_back(payload_of(board, stamp, dialect));
    blocks = std::max(blocks, piece_count(payloads.back()));
    length += payloads.back().size() + piece_count(payloads.back());
  }
  length += 2 * blocks;
  Words words{daq::FedHeader::physics(to_word(fed), stamp.event, stamp.crossing).word |
              daq::FedHeader::more_headers_bit};
  if (dialect == Dialect::simulation) {
    add_block(payloads, 0, stamp.orbit + 1, words);
    if (!boards.empty()) words.pop_back();
    words.push_back(daq::FedTrailer::without_crc(words.size() + 1).word);
  } else {
    for (std::size_t number = 0; number < blocks; ++number) {
      const std::size_t header = words.size();
      add_block(payloads, number, stamp.orbit, words);
      words[header] |= Word{length & 0xFFFFU} << 36U;
      words.push_back(number << 20U | (stamp.event & 0xFFU) << 12U | stamp.crossing);
      add_crc32(words);
    }
    words.push_back(daq::FedTrailer::without_crc(length).word);
    words.back() |= Word{daq::crc16::of_fragment(words)} << 16U;
  }
  const Bytes bytes = bytes_of(words);
  return {static_cast<std::uint16_t>(fed), {bytes.begin(), bytes.end()}};
}

}  // namespace fedreco::hcal
