#pragma once

// What both schedules do with a channel once they have found it.

#include "hcal/channel.hpp"
#include "hcal/collections.hpp"
#include "hcal/raw/boards.hpp"

namespace fedreco::hcal {

FEDRECO_DEVICE inline ChannelWords channel_at(const Board& board, std::uint32_t index) {
  const std::uint32_t end = index + 1 < board.head_count ? board.heads[index + 1] : board.half_word_count();
  return {board.half_words() + board.heads[index], end - board.heads[index] - 1};
}

constexpr Counts counts_of(ChannelWords words) {
  return words.is_padding() ? Counts{} : Counts{1, words.sample_count(), 0};
}

/// The worst thing about a channel.
constexpr ErrorType fault_of(ChannelWords words, int soi) {
  if (words.has_bad_link(soi)) return ErrorType::channel_link;
  if (words.flavour() == Flavour::forward) return words.length % 2 == 0 ? ErrorType::none : ErrorType::channel_length;
  return words.error_bits() != 0 ? ErrorType::channel_capid : ErrorType::none;
}

/// Where a block's digis and samples go. The collections have no rows unless they are kept.
struct DigiOutputs {
  Digis digis;
  Samples samples;
  std::span<Channel> channels;
};

/// Writes the digis of one board.
struct DigiWriter {
  const DigiOutputs& out;
  const Route* routes;
  std::uint32_t presamples;
  std::uint32_t event;
  std::uint32_t event_first_sample;

  /// Each 0 or 1. With AVX-512, GCC would pass bools through memory and mask registers, which stalls.
  struct Remarks {
    std::uint32_t faults;
    std::uint32_t unmapped;
  };

  /// But for the columns that the whole board shares.
  [[nodiscard]] FEDRECO_DEVICE Remarks write(ChannelWords words, Counts row) const {
    const int soi = words.soi(presamples);
    const Route* route = words.is_opaque() ? nullptr : &routes[words.address().place()];
    const Remarks remarks{fault_of(words, soi) != ErrorType::none ? 1U : 0U,
                          route != nullptr && route->kind == Route::Kind::unmapped ? 1U : 0U};
#ifdef FEDRECO_ON_DEVICE
    store_wide(out.channels[row.digis], {words.start, words.length, soi,
                                         route != nullptr ? load_wide<8>(*route) : Route{}, event, words.header()});
#else
    // Member by member: a copy of a struct that was just put together stalls a CPU.
    Channel& channel = out.channels[row.digis];
    channel.start = words.start;
    channel.length = words.length;
    channel.soi = soi;
    if (route != nullptr) {
      channel.route = *route;
    } else {
      channel.route = {};
    }
    channel.event = event;
    channel.header = words.header();
#endif
    const Digis& digis = out.digis;
    if (digis.detid.empty()) return remarks;
    digis.fiber[row.digis] = static_cast<std::uint8_t>(words.address().fibre);
    digis.channel[row.digis] = static_cast<std::uint8_t>(words.address().channel);
    digis.flavour[row.digis] = static_cast<std::uint8_t>(words.flavour());
    digis.detid[row.digis] = route != nullptr ? route->detid : 0;
    digis.error_bits[row.digis] = static_cast<std::uint8_t>(words.error_bits());
    digis.marked[row.digis] = words.is_marked() ? 1 : 0;
    digis.soi[row.digis] = soi;
    digis.n_samples[row.digis] = words.sample_count();
    digis.first_sample[row.digis] = static_cast<std::int32_t>(row.samples - event_first_sample);
    digis.header[row.digis] = words.header();
    return remarks;
  }

  FEDRECO_DEVICE void write_samples(ChannelWords words, std::uint32_t first) const {
    for (std::uint32_t i = 0, count = words.sample_count(); i < count; ++i) {
      const Sample sample = words.sample(i);
      out.samples.adc[first + i] = sample.adc;
      out.samples.tdc[first + i] = sample.tdc;
      out.samples.capid[first + i] = sample.capid;
      out.samples.word[first + i] = sample.word;
    }
  }
};

/// The lane schedule's halves of the work on a board: they set its heads and counts, then its errors.
void find_channels_in_lanes(Board& board);
void write_digis_in_lanes(Board& board, Counts first, const DigiWriter& writer);

}  // namespace fedreco::hcal
