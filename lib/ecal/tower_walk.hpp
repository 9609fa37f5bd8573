#pragma once

#include "core/error_record.hpp"
#include "ecal/dcc_format.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// A tower whose block has passed the checks, and so lies inside its fragment.
struct Tower {
  std::uint32_t first_word;  ///< Where the tower's first crystal starts in the fragment.
  std::uint8_t channel;
  std::uint8_t crystals;
  bool is_suppressed;
};

/// Walks a fragment from block to block. `on_tower(Tower)` and `on_error(ErrorType, word)` are called in the order of
/// the data.
template <class OnTower, class OnError>
class TowerWalk {
 public:
  /// `words` is a whole fragment, with its header and trailer.
  constexpr TowerWalk(std::span<const std::uint64_t> words, int fed, OnTower on_tower, OnError on_error)
      : words_(words.data()),
        trailer_(static_cast<int>(words.size()) - 1),
        dcc_(fed - first_fed + 1),
        on_tower_(on_tower),
        on_error_(on_error) {}

  constexpr void run() {
    if (!has_valid_header() || !skip_trigger_blocks() || !find_readout_flags()) return;
    for (int channel = 1; channel <= dcc_channels; ++channel) {
      if (resume_channel_ != 0 && channel == resume_channel_) {
        at_ = resume_at_;
        is_lost_ = false;
      }
      if (is_present(channel) && !read_tower(channel)) return;
    }
    if (at_ != trailer_ && !is_lost_) on_error_(ErrorType::unread_words, words_[at_]);
  }

 private:
  [[nodiscard]] constexpr DccHeader header() const { return {words_}; }

  constexpr bool fail(ErrorType type, std::uint64_t word) {
    on_error_(type, word);
    return false;
  }

  constexpr bool has_valid_header() {
    if (dcc_ < 1 || dcc_ > dcc_count) return fail(ErrorType::unsupported_format, words_[0]);
    if (trailer_ == 3) return fail(ErrorType::dcc_empty_event, words_[1]);
    if (trailer_ < dcc_header_words || static_cast<int>(header().length()) != trailer_ + 1)
      return fail(ErrorType::dcc_length, words_[1]);
    const std::uint32_t type = header().trigger_type();
    return type == DccHeader::physics || type == DccHeader::calibration ||
           fail(ErrorType::dcc_trigger_type, words_[0] >> 32U);
  }

  [[nodiscard]] constexpr bool is_in_step(std::uint64_t word, std::uint64_t stamp) const {
    return header().version() == 0 || (word & DccHeader::stamp_bits) == stamp;
  }

  /// Returns whether a TCC or SRP block is in the fragment. A block that timed out gets an error record.
  constexpr bool is_sent(std::uint32_t code, ErrorType type) {
    if (code == status::timeout) on_error_(type, code);
    return code != status::disabled && code != status::timeout;
  }

  constexpr bool has_room_for(int length) {
    return length <= trailer_ - at_ || fail(ErrorType::block_overrun, words_[at_]);
  }

  constexpr bool skip_trigger_blocks() {
    const bool is_barrel = is_barrel_dcc(dcc_);
    for (int card = 0; card < (is_barrel ? 1 : 4); ++card) {
      if (!is_sent(header().tcc_status(card), ErrorType::tcc_block)) continue;
      const std::uint64_t word = words_[at_];
      const int length = is_barrel                     ? barrel_tcc_words
                         : bit_field(word, 11, 1) != 0 ? pseudo_strip_tcc_words
                                                       : endcap_tcc_words;
      if (!has_room_for(length)) return false;
      const auto id = static_cast<int>(bit_field(word, 0, 8));
      const std::array<int, 4> ids = endcap_tcc_ids(dcc_);
      const bool is_own = is_barrel ? id == barrel_tcc_id(dcc_) && bit_field(word, 48, 7) == dcc_towers
                                    : id == ids[0] || id == ids[1] || id == ids[2] || id == ids[3];
      if (!is_own || !is_in_step(word, header().block_stamp())) on_error_(ErrorType::tcc_block, word);
      at_ += length;
    }
    return true;
  }

  constexpr bool find_readout_flags() {
    if (!is_sent(header().srp_status(), ErrorType::srp_block)) return true;
    if (!has_room_for(srp_words)) return false;
    const std::uint64_t word = words_[at_];
    if ((is_barrel_dcc(dcc_) && bit_field(word, 48, 7) != dcc_towers) || !is_in_step(word, header().block_stamp())) {
      return fail(ErrorType::srp_block, word);
    }
    flags_at_ = at_ + 1;
    at_ += srp_words;
    return true;
  }

  constexpr bool is_present(int channel) {
    if (channel > dcc_towers && header().trigger_type() != DccHeader::calibration) {
      return at_ < trailer_ && TowerHeader{words_[at_]}.channel() == channel;
    }
    const std::uint32_t code = header().channel_status(channel);
    if (status::is_fault(code))
      return fail(ErrorType::dcc_channel_status, static_cast<std::uint32_t>(channel) << 8U | code);
    if (code == status::suppressed) return !is_barrel_dcc(dcc_) && header().version() >= 2 && header().has_monitors();
    return code != status::disabled;
  }

  [[nodiscard]] constexpr bool is_suppressed(int channel) const {
    if (!header().selective_readout()) return header().zero_suppression();
    if (header().version() == 0 || flags_at_ == 0 || header().channel_status(channel) == status::forced_suppression)
      return true;
    const int place = srp_flag_place(channel, is_plus_barrel_dcc(dcc_));
    return bit_field(words_[flags_at_ + place / 64], place % 64, 2) != 3;
  }

  /// After a bad tower header, searches ahead for the header of a later channel, where the walk will resume.
  /// The channels before that one are still compared with the rejected header.
  constexpr void recover(int channel) {
    constexpr std::uint64_t fixed_bits = 0xC0001FFFDFFF7F00;
    if (is_lost_) return;
    is_lost_ = true;
    resume_channel_ = 0;
    const std::uint64_t wanted = TowerHeader::marker | header().tower_stamp() | std::uint64_t{sample_count} << 8U;
    for (int at = at_ + 1; at < trailer_ && resume_channel_ == 0; ++at) {
      const auto id = static_cast<int>(bit_field(words_[at], 0, 8));
      if (id <= channel || (words_[at] & fixed_bits) != wanted) continue;
      resume_channel_ = id;
      resume_at_ = at;
    }
  }

  /// Returns false if the rest of the fragment cannot be read.
  constexpr bool read_tower(int channel) {
    if (!has_room_for(1)) return false;
    const TowerHeader tower{words_[at_]};
    const ErrorType fault = tower.channel() != channel                        ? ErrorType::tower_id
                            : !is_in_step(tower.word, header().tower_stamp()) ? ErrorType::tower_synchronisation
                            : tower.samples() != sample_count                 ? ErrorType::tower_sample_count
                                                                              : ErrorType::none;
    if (fault != ErrorType::none) {
      on_error_(fault, fault == ErrorType::tower_id ? channel << 8 | tower.channel() : tower.word);
      recover(channel);
      return true;
    }
    if (!has_room_for(tower.length())) return false;
    const bool is_monitor = channel > dcc_towers;
    const bool suppressed = is_monitor || is_suppressed(channel);
    if (tower.length() > full_tower_words || tower.length() < (suppressed ? 1 + crystal_words : full_tower_words)) {
      return fail(ErrorType::tower_length, tower.length() << 8 | channel);
    }
    if (!is_monitor) {
      on_tower_(Tower{static_cast<std::uint32_t>(at_ + 1), static_cast<std::uint8_t>(channel),
                      static_cast<std::uint8_t>((tower.length() - 1) / crystal_words), suppressed});
    }
    at_ += tower.length();
    is_lost_ = false;
    return true;
  }

  const std::uint64_t* words_;
  int trailer_;
  int dcc_;
  OnTower on_tower_;
  OnError on_error_;
  int at_ = dcc_header_words;
  int flags_at_ = 0;
  bool is_lost_ = false;  ///< True while `at_` points to a rejected header.
  int resume_channel_ = 0;
  int resume_at_ = 0;
};

template <class OnTower, class OnError>
constexpr void for_each_tower(std::span<const std::uint64_t> words, int fed, OnTower on_tower, OnError on_error) {
  TowerWalk<OnTower, OnError>(words, fed, on_tower, on_error).run();
}

}  // namespace fedreco::ecal
