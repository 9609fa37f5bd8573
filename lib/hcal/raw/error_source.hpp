#pragma once

#include "daq/fed_block.hpp"
#include "hcal/vme/spigots.hpp"

namespace fedreco::hcal {

/// Gives the error records of the payloads to daq::collect_errors.
struct ErrorSource {
  DeviceView<const daq::Fragment> fragments;
  DeviceView<const Boards> all;
  Routes routes;
  VmeSource vme;

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t count(int fragment) const {
    if (all(fragment).is_vme) return vme.count_records(fragment);
    std::uint32_t sum = 0;
    visit(
        all(fragment), [&](ErrorType, std::uint64_t) { ++sum; },
        [&](const Board& board) { sum += board.channel_errors; });
    return sum;
  }

  template <class Write>
  KOKKOS_FUNCTION void for_each(int fragment, Write write) const {
    if (all(fragment).is_vme) return vme.for_each_record(fragment, write);
    const auto fed = static_cast<std::uint16_t>(fragments(fragment).fed);
    const auto read_again = [&](const Board& board) {
      for (std::uint32_t i = 0; board.channel_errors > 0 && i < board.head_count; ++i) {
        const ChannelWords words = channel_at(board, i);
        const ErrorType fault =
            words.is_padding() ? ErrorType::none : fault_of(words, words.soi(board.header().presamples()));
        if (fault == ErrorType::none) continue;
        const auto own = routes.of_board(board.amc.crate(), board.amc.slot());
        const std::uint32_t detid = own[words.address().place()].detid;  // An opaque channel has no fault.
        write(ErrorRecord{fed, fault, detid == 0 ? no_detid : detid, place_of(board) | words.header()});
      }
    };
    visit(
        all(fragment),
        [&](ErrorType type, std::uint64_t word) {
          write(ErrorRecord{fed, type, no_detid, static_cast<std::uint32_t>(word)});
        },
        read_again);
  }

 private:
  static constexpr std::uint32_t place_of(const Board& board) {
    return board.amc.crate() << 24U | board.amc.slot() << 16U;
  }

  template <class Record, class OnChannels>
  KOKKOS_FUNCTION static void visit(const Boards& boards, Record record, OnChannels on_channels) {
    if (boards.count > crate_slots) record(ErrorType::amc13_header, boards.count);
    for (int i = 0; i < boards.count; ++i) {
      const Board& board = boards.list[i];
      if (board.fault != ErrorType::none) record(board.fault, place_of(board));
      if (board.has_stray_samples()) record(ErrorType::stray_samples, place_of(board));
      on_channels(board);
      if (board.unmapped > 0)
        record(ErrorType::unmapped_channel, place_of(board) | (board.unmapped < 0xFFFF ? board.unmapped : 0xFFFF));
      if (board.has_bad_crc) record(ErrorType::uhtr_crc, place_of(board));
    }
    if (boards.has_stray_piece) record(ErrorType::amc_status, 0);
    if (boards.has_bad_crc) record(ErrorType::amc13_crc, 0);
    if (boards.fault.type != ErrorType::none) record(boards.fault.type, boards.fault.word);
  }
};

}  // namespace fedreco::hcal
