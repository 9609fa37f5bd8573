#pragma once

// The lane schedule's first half: one segment to a list of calibrated digis, in the order of the input.

#include <algorithm>
#include <bit>

#include "core/lanes.hpp"
#include "pixel/sources.hpp"

namespace fedreco::pixel {

/// Both lists have room for a vector past their end.
struct DigiLists {
  std::int32_t* keys;
  std::int32_t* signals;
};

/// Leaves the ADC count in place of the signal. Returns the number of pixels.
inline int unpack_words(const RawSource& source, int index, const Segment& segment, DigiLists digis) {
  using namespace lanes;
  const std::int32_t* words = source.words(segment).data();
  const std::int32_t* entries = source.cabling(index).entries.data();
  const int size = static_cast<int>(segment.size);
  int pixels = 0;
  std::uint32_t errors = 0;
  for (int i = 0; i < size; i += width) {
    const Ints word = i + width <= size ? load(words + i) : load_first(words + i, size - i);
    const auto [key, is_pixel] = decode(word, gather(entries, slot_of(word)));
    const unsigned good = bits(is_pixel);
    append(digis.keys, pixels, key, good);
    pixels = append(digis.signals, pixels, adc_field(word), good);
    for (unsigned rare = bits(word != 0) & ~good; rare != 0; rare &= rare - 1) {
      const std::int32_t other = words[i + std::countr_zero(rare)];
      if (source.explain_word(index, other).type == ErrorType::none) continue;
      source.error_words[segment.first_slot + errors++] = other;
    }
  }
  source.error_counts[index] = errors;
  return pixels;
}

/// In place. Returns the number of digis left.
inline int calibrate(const Calibration calibration, int pixels, DigiLists digis) {
  using namespace lanes;
  store(digis.keys + pixels, Ints{});
  for (int i = 0; i < pixels; i += width) {
    const Ints key = load(digis.keys + i);
    const Ints adc = adc_field(load(digis.signals + i));
    const Ints codes = gather(calibration.codes.data(), gain_cell(key));
    const Ints signal = make_signal(adc, to_electrons<Convert>(key, adc, codes, calibration));
    store(digis.signals + i, is_alive(codes) ? signal : broadcast(-1));
  }
  // A pass of its own, so that no store's address waits for the gain table.
  int first_dead = 0;
  while (first_dead < pixels && bits(load(digis.signals + first_dead) < 0) == 0) first_dead += width;
  int kept = std::min(first_dead, pixels);
  for (int i = kept; i < pixels; i += width) {
    const Ints signal = load(digis.signals + i);
    const unsigned alive = bits((signal >= 0) & (count_from(i) < pixels));
    append(digis.keys, kept, load(digis.keys + i), alive);
    kept = append(digis.signals, kept, signal, alive);
  }
  return kept;
}

inline int load_digis(const RawSource& source, int index, const Segment& segment, DigiLists digis) {
  return calibrate(source.conditions.calibration, unpack_words(source, index, segment, digis), digis);
}

inline int load_digis(const DigiSource& source, int /*index*/, const Segment& segment, DigiLists digis) {
  for (std::uint32_t i = 0; i < segment.size; ++i) {
    digis.keys[i] = source.digis[segment.first_slot + i].key;
    digis.signals[i] = source.digis[segment.first_slot + i].signal;
  }
  return static_cast<int>(segment.size);
}

}  // namespace fedreco::pixel
