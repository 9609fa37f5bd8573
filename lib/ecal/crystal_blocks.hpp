#pragma once

#include "ecal/calibration.hpp"
#include "ecal/tower_walk.hpp"

namespace fedreco::ecal {

/// Checks the gain ids against the rules of the front end's gain switch. A digi that breaks a rule is damaged.
constexpr ErrorType gain_fault(const Samples& samples) {
  constexpr int hold = 5;  // The front end keeps a lower gain for at least this many samples.
  for (int first = 0; first < sample_count; ++first) {
    if (samples.gain_id(first) != 0) continue;
    bool is_plateau = first >= 3;
    for (int i = first; i < first + hold && i < sample_count; ++i)
      is_plateau = is_plateau && samples.words[i] == samples.words[first];
    return is_plateau ? ErrorType::none : ErrorType::gain_zero;
  }
  for (int i = 1, run = 1; i < sample_count; ++i) {
    if (samples.gain_id(i) < samples.gain_id(i - 1) && run < hold) return ErrorType::gain_switch;
    run = samples.gain_id(i) == samples.gain_id(i - 1) ? run + 1 : 1;
  }
  return ErrorType::none;
}

/// The three words of one crystal. The first 16 bits give the crystal's place in its tower, and the samples follow.
struct CrystalBlock {
  const std::uint64_t* words;

  [[nodiscard]] constexpr int strip() const { return static_cast<int>(bit_field(words[0], 0, 3)); }
  [[nodiscard]] constexpr int xtal() const { return static_cast<int>(bit_field(words[0], 4, 3)); }
  /// The place in the tower, from 0 to 24. It is -1 if the strip or xtal number is invalid.
  [[nodiscard]] constexpr int place() const {
    return strip() >= 1 && strip() <= 5 && xtal() >= 1 && xtal() <= 5 ? 5 * strip() + xtal() - 6 : -1;
  }

  [[nodiscard]] constexpr bool is_all_gain_12() const {
    constexpr std::uint64_t ones = 0x1000100010001000;
    return (((words[0] ^ ones) >> 16U | (words[1] ^ ones) | (words[2] ^ ones) << 16U) & 3 * ones) == 0;
  }

  [[nodiscard]] constexpr Samples samples() const {
    Samples samples{};
    for (int i = 0; i < sample_count; ++i) {
      samples.words[i] = static_cast<std::uint16_t>(bit_field(words[(i + 1) / 4], 16 * ((i + 1) % 4), 14));
    }
    return samples;
  }
};

/// Calls `on_digi(Route, CrystalBlock)` and `on_error(ErrorType, detid, word)` for a tower's crystals, in order.
/// `routes` has the 25 routes of that tower.
template <class OnDigi, class OnError>
constexpr void for_each_crystal(std::span<const std::uint64_t> fragment, Tower tower, std::span<const Route> routes,
                                OnDigi on_digi, OnError on_error) {
  if (routes[0].has(Route::no_tower)) {
    on_error(ErrorType::unmapped_channel, no_detid, tower.channel);
    return;
  }
  const auto words = fragment.subspan(tower.first_word);
  for (int index = 0, last = -1; index < tower.crystals; ++index) {
    const CrystalBlock block{&words[crystal_words * index]};
    const int place = block.place();
    if (tower.is_suppressed && place <= last) {
      on_error(ErrorType::zero_suppressed_id, no_detid, tower.channel << 8U | bit_field(block.words[0], 0, 8));
      return;
    }
    if (!tower.is_suppressed && place != index) {
      on_error(ErrorType::crystal_id, routes[index].detid, tower.channel << 8U | bit_field(block.words[0], 0, 8));
      continue;
    }
    last = place;
    const Route route = routes[place];
    if (route.has(Route::no_crystal)) continue;
    if (!block.is_all_gain_12() || route.has(7 * Route::zero_rms)) {
      const Samples samples = block.samples();
      if (const ErrorType fault = gain_fault(samples); fault != ErrorType::none) {
        on_error(fault, route.detid, block.words[0]);
        continue;
      }
      if (route.has(Route::zero_rms << samples.gain(Samples::peak)) && !route.has(Route::excluded)) {
        on_error(ErrorType::zero_pedestal_width, route.detid, block.words[0]);
      }
    }
    on_digi(route, block);
  }
}

}  // namespace fedreco::ecal
