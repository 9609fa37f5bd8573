#pragma once

// The first half of the lane schedule. It turns one segment into a list of calibrated digis, in the order of the input.

#include <algorithm>
#include <bit>

#include "core/simd/lanes.hpp"
#include "pixel/raw_source.hpp"

namespace fedreco::pixel {

/// Each list has room for a vector past its end.
struct DigiLists {
  std::int32_t* keys;
  std::int32_t* signals;
  std::int32_t* work;
};

/// Fills `keys`, and puts each pixel's raw word in `signals`. Returns the number of pixels in that fragment.
inline int unpack_words(const RawSource& source, int index, DigiLists digis) {
  using namespace lanes;
  const Segment segment = source.payload(index);
  const std::int32_t* words = source.words(segment).data();
  const std::int32_t* entries = source.cabling(index).entries.data();
  const int size = static_cast<int>(segment.size);
  int pixels = 0;
  std::uint32_t errors = 0;
  const auto word_at = [&](int i) { return i + width <= size ? load(words + i) : load_first(words + i, size - i); };
  for (int i = 0; i < size; i += width) store(digis.work + i, slot_of(word_at(i)));
  for (int i = 0; i < size; i += width) {
    const Ints word = word_at(i);
    const auto [key, is_pixel] = decode(word, fetch(entries, digis.work + i));
    const unsigned good = bits(is_pixel);
    if (good == all) {
      store(digis.keys + pixels, key);
      store(digis.signals + pixels, word);
      pixels += width;
      continue;
    }
    append(digis.keys, pixels, key, good);
    pixels = append(digis.signals, pixels, word, good);
    for (unsigned rare = bits(~is_padding(word)) & ~good; rare != 0; rare &= rare - 1) {
      const std::int32_t other = words[i + std::countr_zero(rare)];
      if (source.error_record(index, other).type == ErrorType::none) continue;
      source.error_words(segment.first_slot + errors++) = other;
    }
  }
  source.error_counts(index) = errors;
  return pixels;
}

/// Replaces the raw words by signals, and drops the digis of dead and noisy cells. Returns the number of digis left.
inline int calibrate(const DeviceConditions& conditions, int pixels, DigiLists digis) {
  using namespace lanes;
  // The compiler keeps these copies in registers, because no store can change them.
  const Calibration calibration = conditions.gains.calibration;
  const DeviceView<const std::uint16_t> gain_codes = conditions.gains.gain_codes;
  // The gains are looked up in a separate, short loop, so that the CPU overlaps many cache misses. It is faster if
  // the compiler does not vectorise it.
  constexpr int step = 8;
  for (int i = 0; i < pixels; i += width) store(digis.work + i, gain_cell(load(digis.keys + i)));
  std::fill_n(digis.work + pixels, step, 0);
  for (std::int32_t* cell = digis.work; cell < digis.work + pixels; cell += step) {
    for (int k = 0; k < step; ++k) cell[k] = opaque<int>(gain_codes(cell[k]));
  }
  if (!conditions.gains.first_pixels.empty()) {
    for (int i = 0; i < pixels; ++i) digis.work[i] = conditions.gains.with_own_pedestal(digis.keys[i], digis.work[i]);
  }
  store(digis.work + pixels, Ints{});
  Ints dead{};
  for (int i = 0; i < pixels; i += width) {
    const Ints adc = adc_field(load(digis.signals + i));
    const Ints codes = load(digis.work + i);
    store(digis.signals + i, make_signal(adc, to_electrons<Convert>(load(digis.keys + i), adc, codes, calibration)));
    dead |= ~is_alive(codes);
  }
  if (bits(dead) == 0) return pixels;
  int kept = 0;
  for (int i = 0; i < pixels; i += width) {
    const unsigned alive = bits(is_alive(load(digis.work + i)) & (count_from(i) < pixels));
    append(digis.keys, kept, load(digis.keys + i), alive);
    kept = append(digis.signals, kept, load(digis.signals + i), alive);
  }
  return kept;
}

/// Segments are small and far apart, and gains are scattered, so the CPU's own prefetcher cannot predict either.
inline void prefetch_input(const RawSource& source, const Segment& segment) { lanes::prefetch(source.words(segment)); }

/// Divides the gains of a FED's modules into `parts` parts, and prefetches one of them.
inline void prefetch_conditions(const RawSource& source, int index, std::size_t part, std::size_t parts) {
  const std::span<const std::int32_t> entries = source.cabling(index).entries;
  const std::size_t fed_links = layout_of(source.conditions.clustering.phase).fed_links;
  const auto module_on = [&](std::size_t link) { return module_of(entries[link * link_slots] & roc_entry::origin); };
  for (std::size_t link = 1 + fed_links * part / parts; link <= fed_links * (part + 1) / parts; ++link) {
    __builtin_prefetch(&entries[std::min(link + fed_links / parts + 1, fed_links) * link_slots]);
    if (module_on(link) == module_on(link - 1)) continue;
    const std::size_t first_cell = static_cast<std::size_t>(module_on(link)) * module_gain_cells;
    lanes::prefetch(span_of(source.conditions.gains.gain_codes, first_cell, module_gain_cells));
  }
}

inline int load_digis(const RawSource& source, int index, const Segment& /*segment*/, DigiLists digis) {
  int pixels = 0;
  for (const int end = index + source.parts(index); index < end; ++index)
    pixels += unpack_words(source, index, {digis.keys + pixels, digis.signals + pixels, digis.work});
  return calibrate(source.conditions, pixels, digis);
}

}  // namespace fedreco::pixel
