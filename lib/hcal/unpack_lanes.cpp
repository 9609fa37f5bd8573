#include "core/lanes.hpp"
#include "hcal/digi_writer.hpp"

namespace fedreco::hcal {
namespace {

/// With the length known, the compiler turns each column into a few vector instructions.
template <Flavour Known, std::uint32_t Count>
void write_samples(ChannelWords words, const Samples& out, std::uint32_t first) {
  std::array<std::uint16_t, 1 + (Known == Flavour::forward ? 2 : 1) * Count> copy;
  std::memcpy(copy.data(), words.start, sizeof copy);
  const ChannelWords own{copy.data(), words.length};
  const auto write = [&](auto column, auto member) {
    std::array<typename decltype(column)::value_type, Count> values;
    for (std::uint32_t i = 0; i < Count; ++i) values[i] = own.sample(i, Known).*member;
    std::memcpy(&column[first], values.data(), sizeof values);
  };
  write(out.adc, &Sample::adc);
  write(out.tdc, &Sample::tdc);
  write(out.capid, &Sample::capid);
  write(out.word, &Sample::word);
}

}  // namespace

void find_channels_in_lanes(Board& board) {
  using Halves = std::int16_t __attribute__((vector_size(2 * lanes::width)));
  const std::uint16_t* halves = board.half_words();
  const auto size = static_cast<int>(board.half_word_count());
  auto* heads = reinterpret_cast<std::int32_t*>(board.heads);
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

__attribute__((flatten)) void write_digis_in_lanes(Board& board, Counts first, const DigiWriter& writer) {
  // Local copies, which the compiler knows that no store of a byte can change.
  const Board own = board;
  const DigiOutputs out = writer.out;
  const DigiWriter local{out, writer.routes, writer.presamples, writer.event, writer.event_first_sample};
  std::uint32_t errors = 0;
  std::uint32_t unmapped = 0;
  Counts row = first;
  const auto write = [&](ChannelWords words, auto write_own_samples) {
    const Counts counts = counts_of(words);
    const Channel channel = local.write(words, row);
    errors += fault_of(words, channel.soi) != ErrorType::none ? 1 : 0;
    unmapped += channel.route.kind == Route::Kind::unmapped ? 1 : 0;
    if (!out.samples.adc.empty()) write_own_samples();
    row += counts;
  };
  for (std::uint32_t i = 0; i < own.head_count; ++i) {
    const ChannelWords words = channel_at(own, i);
    // Run 3's three kinds of channel get code of their own.
    if (words.length == 8 && words.flavour() == Flavour::barrel) {
      write(words, [&] { write_samples<Flavour::barrel, 8>(words, out.samples, row.samples); });
    } else if (words.length == 8 && words.flavour() == Flavour::endcap) {
      write(words, [&] { write_samples<Flavour::endcap, 8>(words, out.samples, row.samples); });
    } else if (words.length == 6 && words.flavour() == Flavour::forward) {
      write(words, [&] { write_samples<Flavour::forward, 3>(words, out.samples, row.samples); });
    } else if (!words.is_padding()) {
      write(words, [&] { local.write_samples(words, row.samples); });
    }
  }
  board.channel_errors = errors;
  board.unmapped = unmapped;
}

}  // namespace fedreco::hcal
