#include "core/host_chunks.hpp"
#include "core/simd/lanes.hpp"
#include "hcal/raw/digi_writer.hpp"

namespace fedreco::hcal {
namespace {

/// Decodes and stores the eight samples of a QIE11 at once. The values are those of ChannelWords::sample.
void write_eight_samples(ChannelWords words, bool is_barrel, const Samples& out, std::uint32_t first) {
  using Narrow = std::uint8_t __attribute__((vector_size(8)));
  using Halves = std::uint16_t __attribute__((vector_size(16)));
  using Wide = std::uint32_t __attribute__((vector_size(32)));
  const auto put = [first](const auto& column, const auto& values) {
    std::memcpy(span_of(column, first, 8).data(), &values, sizeof values);
  };
  const auto all = lanes::read<Halves>(words.start + 1);
  const auto high = __builtin_convertvector(all >> 8, Narrow);
  const Narrow rotated = Narrow{0, 1, 2, 3, 4, 5, 6, 7} + static_cast<std::uint8_t>(words.header() >> 8U);
  put(out.adc, __builtin_convertvector(all, Narrow));
  put(out.tdc, is_barrel ? high & 3 : high & 63);
  put(out.capid, (is_barrel ? __builtin_convertvector(all >> 10, Narrow) : rotated) & 3);
  put(out.word, __builtin_convertvector(all, Wide));
}

void find_channels(Board& board) {
  using Halves = std::int16_t __attribute__((vector_size(2 * lanes::width)));
  const std::uint16_t* halves = board.half_words();
  const auto size = static_cast<int>(board.half_word_count());
  auto* heads = reinterpret_cast<std::int32_t*>(board.heads);
  // A board is too short for the CPU's own prefetcher.
  lanes::prefetch(std::span(board.heads, board.half_word_count() / 6));
  lanes::prefetch(std::span(board.words, board.size));
  int count = 0;
  int at = 0;
  for (; at + lanes::width <= size; at += lanes::width) {
    const lanes::Ints signs = __builtin_convertvector(lanes::read<Halves>(halves + at), lanes::Ints);
    count = lanes::append(heads, count, lanes::count_from(at), lanes::bits(signs < 0));
  }
  for (; at < size; ++at) {
    heads[count] = at;
    count += halves[at] >> 15U;
  }
  board.head_count = static_cast<std::uint32_t>(count);
  Counts counts;
  for (std::uint32_t i = 0; i < board.head_count; ++i) counts += counts_of(channel_at(board, i));
  board.counts = counts;
}

FEDRECO_FLATTEN void write_digis(Board& board, Counts first, const DigiWriter& writer) {
  // The compiler knows that storing a byte cannot change a local copy, so it does not load these again.
  const Board own = board;
  const DigiOutputs out = writer.out;
  const DigiWriter local{out, writer.routes, writer.presamples, writer.event, writer.event_first_sample};
  lanes::prefetch(std::span(own.heads, own.head_count));
  lanes::prefetch(std::span(own.words, own.size));
  lanes::prefetch(local.routes.first(Address{0, 0, 24, 0}.place()));
  std::uint32_t errors = 0;
  std::uint32_t unmapped = 0;
  Counts row = first;
  const auto write = [&](ChannelWords words, auto write_own_samples) {
    const Counts counts = counts_of(words);
    const DigiWriter::ErrorCounts found = local.write(words, row);
    errors += found.faults;
    unmapped += found.unmapped;
    if (out.has_samples()) write_own_samples();
    row += counts;
  };
  for (std::uint32_t i = 0; i < own.head_count; ++i) {
    const ChannelWords words = channel_at(own, i);
    // The compiler makes specialised code for each of the three usual kinds of channel in Run 3.
    if (words.length == 8 && words.flavour() == Flavour::barrel) {
      write(words, [&] { write_eight_samples(words, true, out.samples, row.samples); });
    } else if (words.length == 8 && words.flavour() == Flavour::endcap) {
      write(words, [&] { write_eight_samples(words, false, out.samples, row.samples); });
    } else if (words.length == 6 && words.flavour() == Flavour::forward) {
      write(words, [&] { local.write_samples(words, row.samples); });
    } else if (!words.is_padding()) {
      write(words, [&] { local.write_samples(words, row.samples); });
    }
  }
  board.channel_errors = errors;
  board.unmapped = unmapped;
}

}  // namespace

void find_channels_in_lanes(const ExecSpace& exec, DeviceView<Boards> all) {
  for_each_host_chunk("fedreco::hcal::find_channels::lanes", exec, all.size(), 1,
                      [&](std::size_t fragment, std::size_t /*count*/) {
                        for (Board& board : std::span(all(fragment).list).first(all(fragment).count)) {
                          if (board.content == Board::Content::channels) find_channels(board);
                        }
                      });
}

void fill_digis_in_lanes(const ExecSpace& exec, const DigiFiller& filler) {
  for_each_host_chunk("fedreco::hcal::fill_digis::lanes", exec, filler.all.size(), 1,
                      [&](std::size_t fragment, std::size_t /*count*/) {
                        Boards& boards = filler.all(fragment);
                        Counts first = filler.starts(fragment);
                        for (Board& board : std::span(boards.list).first(boards.count)) {
                          if (board.content != Board::Content::channels) continue;
                          filler.fill(fragment, board, first, write_digis,
                                      [](auto column, auto value) { std::ranges::fill(column, value); });
                          first += board.counts;
                        }
                      });
}

}  // namespace fedreco::hcal
