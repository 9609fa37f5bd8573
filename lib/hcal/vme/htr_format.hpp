#pragma once

// The format of a VME crate's fragment. A concentrator (DCC) has 15 spigots. Each spigot brings one block of 16-bit
// words from half an HTR board.

#include <span>

#include "core/device.hpp"
#include "core/error_record.hpp"
#include "hcal/raw/channel_format.hpp"

namespace fedreco::hcal {

inline constexpr int dcc_spigots = 15;
inline constexpr std::uint32_t dcc_header_units = 24;  ///< A unit has 32 bits.
inline constexpr std::uint32_t first_spigot_unit = 6;
inline constexpr std::uint32_t htr_header_words = 8;
inline constexpr std::uint32_t htr_extra_words = 8;
inline constexpr std::uint32_t htr_trailer_words = 4;
inline constexpr std::uint16_t htr_filler = 0xFFFF;
/// As in CMSSW, later samples are neither checked nor reconstructed.
inline constexpr std::uint32_t most_vme_samples = 10;

struct SpigotWord {
  std::uint32_t word;

  [[nodiscard]] constexpr std::uint32_t units() const { return bit_field(word, 0, 10); }
  [[nodiscard]] constexpr bool has_crc_error() const { return bit_field(word, 10, 1) != 0; }
  [[nodiscard]] constexpr bool is_present() const { return bit_field(word, 14, 1) != 0; }
  [[nodiscard]] constexpr bool is_enabled() const { return bit_field(word, 15, 1) != 0; }
  /// The block was truncated, or the receiver saw errors.
  [[nodiscard]] constexpr bool has_warning() const { return bit_field(word, 11, 1) + bit_field(word, 16, 8) != 0; }
};

/// A precision channel or a trigger primitive of an HTR block.
struct HtrChannel {
  enum class Form : std::uint8_t { trigger, format5, format6 };

  const std::uint16_t* start;  ///< The header in format 6, and otherwise the first sample.
  std::uint32_t words;
  Form form;

  [[nodiscard]] constexpr bool is_trigger() const { return form == Form::trigger; }
  /// The flavour of a uTCA channel that is most like it.
  [[nodiscard]] constexpr Flavour flavour() const {
    return is_trigger() ? Flavour::trigger : form == Form::format5 ? Flavour::long_qie8 : as_utca().flavour();
  }
  /// The DCC and the spigot are 0.
  [[nodiscard]] constexpr VmeAddress address() const {
    const auto bits = static_cast<int>(form == Form::format6 ? bit_field(*start, 0, 5) : bit_field(*start, 11, 5));
    return {0, 0, (bits >> 2) + (is_trigger() ? 0 : 1), bits & 3, is_trigger()};
  }
  [[nodiscard]] constexpr std::uint32_t sample_count() const {
    return form == Form::format6 ? as_utca().sample_count() : words;
  }
  [[nodiscard]] constexpr std::uint32_t used_samples() const {
    return sample_count() < most_vme_samples ? sample_count() : +most_vme_samples;
  }
  [[nodiscard]] constexpr Sample sample(std::uint32_t index) const {
    if (form == Form::format6) return as_utca().sample(index);
    const std::uint16_t word = start[index];
    return {word, static_cast<std::uint8_t>(bit_field(word, 0, is_trigger() ? 8 : 7)), 0,
            static_cast<std::uint8_t>(is_trigger() ? 0 : bit_field(word, 7, 2))};
  }
  /// A sample of a precision channel as a word of flavour 6: error, valid, capid and ADC in bits 11, 10, 9:8 and 6:0.
  [[nodiscard]] constexpr std::uint32_t long_word(std::uint32_t index) const {
    if (form == Form::format5) return bit_field(start[index], 7, 4) << 8U | bit_field(start[index], 0, 7);
    if (flavour() == Flavour::long_qie8) return start[1 + index];
    const Sample own = as_utca().sample(index, Flavour::qie8);
    return 1U << 10U | std::uint32_t{own.capid} << 8U | own.adc;
  }

  /// As in ChannelWords, with the faults that the samples show.
  [[nodiscard]] constexpr std::uint32_t error_bits() const {
    if (is_trigger()) return 0;
    std::uint32_t bits = form == Form::format6 ? as_utca().error_bits() : 0;
    for (std::uint32_t i = 0, count = flavour() == Flavour::long_qie8 ? used_samples() : 0; i < count; ++i) {
      const std::uint32_t word = long_word(i);
      bits |= bit_field(word, 10, 2) != 1 ? ChannelWords::link_error : 0;
      bits |= ((word >> 8U) - (long_word(0) >> 8U) - i) % 4 != 0 ? ChannelWords::capid_error : 0;
    }
    return bits;
  }

  [[nodiscard]] constexpr int soi(std::uint32_t presamples) const {
    if (!is_trigger()) return presamples < sample_count() ? static_cast<int>(presamples) : -1;
    for (std::uint32_t i = 0; i < words; ++i) {
      if (bit_field(start[i], 9, 1) != 0) return static_cast<int>(i);
    }
    return -1;
  }

 private:
  [[nodiscard]] constexpr ChannelWords as_utca() const { return {start, words - 1}; }
};

struct HtrBlock {
  const std::uint16_t* words;
  std::uint32_t size;

  [[nodiscard]] constexpr std::uint32_t event() const {
    return bit_field(words[0], 0, 8) | std::uint32_t{words[1]} << 8U;
  }
  [[nodiscard]] constexpr std::uint32_t status() const { return words[2]; }
  [[nodiscard]] constexpr bool is_busy_or_overflowing() const { return bit_field(status(), 0, 2) != 0; }
  [[nodiscard]] constexpr bool is_empty_event() const { return bit_field(status(), 2, 1) != 0; }
  [[nodiscard]] constexpr std::uint32_t crate() const { return bit_field(words[3], 6, 5); }
  [[nodiscard]] constexpr std::uint32_t slot() const { return bit_field(words[3], 1, 5); }
  [[nodiscard]] constexpr std::uint32_t version() const { return bit_field(words[4], 12, 4); }
  [[nodiscard]] constexpr std::uint32_t presamples() const { return bit_field(words[5], 3, 5); }
  [[nodiscard]] constexpr std::uint32_t trigger_words() const { return bit_field(words[5], 8, 8); }
  [[nodiscard]] constexpr std::uint32_t precision_words() const { return bit_field(words[size - 4], 0, 11); }
  [[nodiscard]] constexpr std::uint32_t firmware_flavour() const { return bit_field(words[7], 8, 8); }
  /// Histogram mode, and the formats from before the first collisions, are not decoded.
  [[nodiscard]] constexpr bool has_known_format() const {
    return bit_field(status(), 15, 1) == 1 && bit_field(status(), 13, 1) == 0 && (version() == 5 || version() == 6);
  }
  /// Such a board makes technical triggers, and reads no channel.
  [[nodiscard]] constexpr bool is_technical() const { return firmware_flavour() >= 0x80; }
  /// HO's trigger words hold a bit for each precision channel, and belong to no tower.
  [[nodiscard]] constexpr bool has_towers() const { return firmware_flavour() != 0; }
  [[nodiscard]] constexpr bool trailer_agrees() const {
    return words[size - 2] == size / 2 && bit_field(words[size - 1], 8, 8) == bit_field(words[0], 0, 8);
  }

  /// In an event without zero suppression, the extra words say which channels would have been left out.
  [[nodiscard]] constexpr bool marks(VmeAddress address) const {
    const int index = address.number();
    if (bit_field(words[6], 15, 1) == 0 || size < htr_header_words + htr_extra_words + htr_trailer_words ||
        address.channel >= VmeAddress::per_fibre(address.is_trigger) || index < 0 ||
        index >= VmeAddress::spigot_channels)
      return false;
    const std::uint32_t word = words[size - htr_trailer_words - htr_extra_words + index / 8];
    return bit_field(word, (address.is_trigger ? 8 : 0) + index % 8, 1) != 0;
  }

  /// Calls `visit(channel)` for the trigger primitives and then for the precision channels. The sections must lie
  /// within the block. Returns the fault of the words that it passed over, if there are any.
  template <class Visit>
  constexpr ErrorType for_each_channel(Visit visit) const {  // NOLINT(modernize-use-nodiscard)
    using Form = HtrChannel::Form;
    const std::uint32_t triggers_end = htr_header_words + trigger_words();
    const std::uint32_t precision_end = triggers_end + precision_words();
    const Form precision_form = version() == 5 ? Form::format5 : Form::format6;
    ErrorType fault = ErrorType::none;
    for (std::uint32_t at = htr_header_words, end = 0; at < precision_end; at = end) {
      const Form form = at < triggers_end ? Form::trigger : precision_form;
      const std::uint32_t limit = at < triggers_end ? triggers_end : precision_end;
      const std::uint32_t first = words[at];
      end = at + 1;
      if (first == htr_filler) continue;
      if (form == Form::format6) {
        while (end < limit && bit_field(words[end], 15, 1) == 0) ++end;
        if (bit_field(first, 15, 1) == 0) {
          fault = ErrorType::stray_samples;
          continue;
        }
        const auto flavour = static_cast<Flavour>(bit_field(first, 12, 3));
        if (flavour != Flavour::qie8 && flavour != Flavour::long_qie8) return ErrorType::unsupported_format;
      } else {
        while (end < limit && (words[end] ^ first) >> 11U == 0 && words[end] != htr_filler) ++end;
      }
      visit(HtrChannel{words + at, end - at, form});
    }
    return fault;
  }
};

/// A spigot's block, if it can be read, and the worst fault of its framing.
struct CheckedHtr {
  HtrBlock block{nullptr, 0};
  ErrorType fault = ErrorType::none;

  [[nodiscard]] constexpr bool is_readable() const { return block.words != nullptr; }
};

/// A whole fragment, with its FED header and trailer.
struct DccFragment {
  std::span<const std::uint64_t> words;

  [[nodiscard]] constexpr std::uint32_t trailer_unit() const {
    return 2 * static_cast<std::uint32_t>(words.size() - 1);
  }
  [[nodiscard]] constexpr bool has_header() const { return trailer_unit() >= dcc_header_units; }
  [[nodiscard]] constexpr std::uint32_t unit(std::uint32_t index) const {
    return bit_field(words[index / 2], 32 * (index % 2), 32);
  }

  // The rest needs has_header().
  [[nodiscard]] constexpr SpigotWord spigot(int index) const { return {unit(first_spigot_unit + index)}; }
  /// A spigot that is not present still takes its length.
  [[nodiscard]] constexpr std::uint32_t first_unit_of(int index) const {
    std::uint32_t first = dcc_header_units;
    for (int earlier = 0; earlier < index; ++earlier) first += spigot(earlier).units();
    return first;
  }
  /// One more unit is padding.
  [[nodiscard]] constexpr bool has_unread_words() const { return first_unit_of(dcc_spigots) + 1 < trailer_unit(); }

  [[nodiscard]] FEDRECO_DEVICE CheckedHtr htr(int index) const {
    const auto lost = [](ErrorType fault) { return CheckedHtr{{nullptr, 0}, fault}; };
    const SpigotWord own = spigot(index);
    if (!own.is_present())
      return lost(own.is_enabled() || own.units() > 0 ? ErrorType::spigot_status : ErrorType::none);
    const std::uint32_t first = first_unit_of(index);
    if (first + own.units() > trailer_unit()) return lost(ErrorType::htr_size);
    if (own.has_crc_error()) return lost(ErrorType::htr_crc);

    constexpr std::uint32_t frame = htr_header_words + htr_trailer_words;
    const HtrBlock block{reinterpret_cast<const std::uint16_t*>(words.data()) + std::size_t{2} * first,
                         2 * own.units()};
    if (block.size >= htr_header_words && block.is_empty_event()) return lost(ErrorType::htr_empty);
    if (block.size < frame) return lost(ErrorType::htr_size);
    if (block.is_technical()) return lost(ErrorType::none);
    if (!block.has_known_format()) return lost(ErrorType::unsupported_format);
    if (frame + block.trigger_words() + block.precision_words() > block.size) return lost(ErrorType::htr_size);

    if (block.event() != daq::FedHeader{words[0]}.trigger_counter() || !block.trailer_agrees())
      return {block, ErrorType::htr_header};
    if (own.has_warning()) return {block, ErrorType::spigot_status};
    return {block, block.is_busy_or_overflowing() ? ErrorType::htr_warning : ErrorType::none};
  }
};

}  // namespace fedreco::hcal
