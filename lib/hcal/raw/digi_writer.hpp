#pragma once

// Writes the digis and samples of the channels that were found. Both schedules use this code.

#include "hcal/raw/unpack.hpp"

namespace fedreco::hcal {

KOKKOS_INLINE_FUNCTION ChannelWords channel_at(const Board& board, std::uint32_t index) {
  const std::uint32_t end = index + 1 < board.head_count ? board.heads[index + 1] : board.half_word_count();
  return {board.half_words() + board.heads[index], end - board.heads[index] - 1};
}

constexpr Counts counts_of(ChannelWords words) {
  return words.is_padding() ? Counts{} : Counts{1, words.sample_count(), 0};
}

/// The worst fault of a channel, or ErrorType::none.
constexpr ErrorType fault_of(ChannelWords words, int soi) {
  if (words.has_bad_link(soi)) return ErrorType::channel_link;
  if (words.flavour() == Flavour::forward) return words.length % 2 == 0 ? ErrorType::none : ErrorType::channel_length;
  return words.error_bits() != 0 ? ErrorType::channel_capid : ErrorType::none;
}

/// The outputs for the digis and samples of a block. The collections have no rows unless they are kept.
struct DigiOutputs {
  Digis digis;
  Samples samples;
  DeviceView<Channel> channels;

  // These run for every channel, and View::empty() costs a second comparison.
  [[nodiscard]] KOKKOS_FUNCTION bool has_digis() const { return digis.detid.extent(0) != 0; }
  [[nodiscard]] KOKKOS_FUNCTION bool has_samples() const { return samples.adc.extent(0) != 0; }

  KOKKOS_FUNCTION void set_sample(std::uint32_t row, const Sample& sample) const {
    samples.adc(row) = sample.adc;
    samples.tdc(row) = sample.tdc;
    samples.capid(row) = sample.capid;
    samples.word(row) = sample.word;
  }
};

/// Writes the digis of one board.
struct DigiWriter {
  const DigiOutputs& out;
  std::span<const Route> routes;  ///< By Address::place.
  std::uint32_t presamples;
  std::uint32_t event;
  std::uint32_t event_first_sample;

  /// Each count is 0 or 1. They are not bools, because with AVX-512 GCC passes bools through memory and mask registers,
  /// which stalls the CPU.
  struct ErrorCounts {
    std::uint32_t faults;
    std::uint32_t unmapped;
  };

  /// Writes one digi, except for the columns that are the same for the whole board.
  [[nodiscard]] KOKKOS_FUNCTION ErrorCounts write(ChannelWords words, Counts row) const {
    const int soi = words.soi(presamples);
    const Route* route = words.is_opaque() ? nullptr : &routes[words.address().place()];
    const ErrorCounts errors{fault_of(words, soi) != ErrorType::none ? 1U : 0U,
                             route != nullptr && route->kind == Route::Kind::unmapped ? 1U : 0U};
#ifdef FEDRECO_ON_DEVICE
    store_wide(out.channels(row.digis), {words.start, words.length, soi,
                                         route != nullptr ? load_wide<8>(*route) : Route{}, event, words.header()});
#else
    // The members are stored one by one, because a CPU stalls when it copies a struct that it has just filled.
    Channel& channel = out.channels(row.digis);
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
    if (!out.has_digis()) return errors;
    digis.fiber(row.digis) = static_cast<std::uint8_t>(words.address().fibre);
    digis.channel(row.digis) = static_cast<std::uint8_t>(words.address().channel);
    digis.flavour(row.digis) = static_cast<std::uint8_t>(words.flavour());
    digis.detid(row.digis) = route != nullptr ? route->detid : 0;
    digis.error_bits(row.digis) = static_cast<std::uint8_t>(words.error_bits());
    digis.marked(row.digis) = words.is_marked() ? 1 : 0;
    digis.soi(row.digis) = soi;
    digis.n_samples(row.digis) = words.sample_count();
    digis.first_sample(row.digis) = static_cast<std::int32_t>(row.samples - event_first_sample);
    digis.header(row.digis) = words.header();
    return errors;
  }

  KOKKOS_FUNCTION void write_samples(ChannelWords words, std::uint32_t first) const {
    for (std::uint32_t i = 0, count = words.sample_count(); i < count; ++i) out.set_sample(first + i, words.sample(i));
  }
};

/// What a kernel needs to write the digis of any board of the block.
struct DigiFiller {
  daq::DeviceBlock block;
  DeviceView<Boards> all;
  DeviceView<const Counts> starts;
  Routes routes;
  DigiOutputs out;

  /// Fills the rows of one board, which start at `first`. `write(board, first, writer)` must write its channels.
  /// `share(rows, value)` must set the board's rows of a column to one value.
  template <class Write, class Share>
  KOKKOS_FUNCTION void fill(std::size_t fragment, Board& board, Counts first, Write write, Share share) const {
    const daq::Fragment& own = block.fragments(fragment);
    const AmcWord amc = board.amc;
    write(board, first,
          DigiWriter{out, routes.of_board(amc.crate(), amc.slot()), board.header().presamples(), own.event,
                     starts(block.offsets(own.event)).samples});
    if (!out.has_digis()) return;
    share(span_of(out.digis.fed, first.digis, board.counts.digis), static_cast<std::uint16_t>(own.fed));
    share(span_of(out.digis.crate, first.digis, board.counts.digis), static_cast<std::uint8_t>(amc.crate()));
    share(span_of(out.digis.slot, first.digis, board.counts.digis), static_cast<std::uint8_t>(amc.slot()));
    share(span_of(out.digis.spigot, first.digis, board.counts.digis), std::int8_t{-1});
  }
};

// The two passes of the lane schedule. A GPU build does not define them.

/// Finds the channel headers of each board, and counts its digis and samples.
void find_channels_in_lanes(const ExecSpace& exec, DeviceView<Boards> all);
/// Writes the digis and samples of each board, and counts its errors.
void fill_digis_in_lanes(const ExecSpace& exec, const DigiFiller& filler);

}  // namespace fedreco::hcal
