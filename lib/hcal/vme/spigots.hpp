#pragma once

// Unpacks the fragments of VME crates, as a part of `unpack`. A spigot has at most 24 precision channels, so both
// schedules give it one thread to find them. On the team schedule, each channel then gets a thread of its own.

#include "daq/detectors.hpp"
#include "hcal/raw/digi_writer.hpp"
#include "hcal/vme/htr_format.hpp"

namespace fedreco::hcal {

struct SpigotCounts {
  Counts rows;
  std::uint32_t records;
};

struct VmeSource {
  daq::DeviceBlock block;
  Routes routes;
  DeviceView<SpigotCounts> spigots;  ///< By fragment, then spigot. Only those of VME fragments are filled.

  [[nodiscard]] KOKKOS_FUNCTION DccFragment dcc(int fragment) const { return {block.words(block.fragments(fragment))}; }

  /// The index of a spigot's first route. The id that the fragment is stored under is safer than that in its header.
  [[nodiscard]] KOKKOS_FUNCTION std::size_t first_route(int fragment, int spigot) const {
    const std::uint32_t number = block.fragments(fragment).fed - daq::first_vme_hcal_fed;
    const std::size_t board = number < VmeAddress::dccs ? routes.boards(VmeAddress::board_index(number, spigot)) : 0;
    return board * Address::board_places;
  }

  [[nodiscard]] KOKKOS_FUNCTION Counts counts_before(int fragment, int spigot) const {
    Counts sum;
    for (int i = 0; i < spigot; ++i) sum += spigots(fragment * dcc_spigots + i).rows;
    return sum;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t count_records(int fragment) const {
    std::uint32_t sum = 0;
    for (int i = 0; i < dcc_spigots; ++i) sum += spigots(fragment * dcc_spigots + i).records;
    return sum;
  }

  template <class Write>
  KOKKOS_FUNCTION void for_each_record(int fragment, Write write) const {
    for (int i = 0; i < dcc_spigots; ++i) {
      if (spigots(fragment * dcc_spigots + i).records > 0)
        read(
            fragment, i, [](const HtrChannel&) {}, write);
    }
  }

  /// Calls `on_channel(channel)` and `on_record(record)` for one spigot. The first and the last spigot also give the
  /// records of the whole fragment.
  template <class OnChannel, class OnRecord>
  KOKKOS_FUNCTION void read(int fragment, int spigot, OnChannel on_channel, OnRecord on_record) const {
    const DccFragment own = dcc(fragment);
    const auto fed = static_cast<std::uint16_t>(block.fragments(fragment).fed);
    if (!own.has_header()) {
      if (spigot == 0) on_record(ErrorRecord{fed, ErrorType::vme_header, no_detid, block.fragments(fragment).size});
      return;
    }
    const auto record = [&](ErrorType type, std::uint32_t detail, std::uint32_t detid) {
      if (type != ErrorType::none)
        on_record(
            ErrorRecord{fed, type, detid == 0 ? no_detid : detid, static_cast<std::uint32_t>(spigot) << 16U | detail});
    };
    const CheckedHtr htr = own.htr(spigot);
    record(htr.fault, bit_field(own.spigot(spigot).word, 0, 16), 0);
    if (htr.is_readable()) {
      const std::size_t first = first_route(fragment, spigot);
      std::uint32_t unmapped = 0;
      const ErrorType passed_over = htr.block.for_each_channel([&](const HtrChannel& channel) {
        on_channel(channel);
        if (channel.is_trigger() && !htr.block.has_towers()) return;
        const Route route = routes.channels(first + channel.address().place());
        unmapped += route.kind == Route::Kind::unmapped ? 1 : 0;
        const std::uint32_t bits = channel.error_bits();
        if (bits != 0) {
          record((bits & ChannelWords::link_error) != 0 ? ErrorType::channel_link : ErrorType::channel_capid,
                 *channel.start, route.detid);
        }
      });
      record(passed_over, 0, 0);
      if (unmapped > 0) record(ErrorType::unmapped_channel, unmapped, 0);
    }
    if (spigot == dcc_spigots - 1 && own.has_unread_words())
      on_record(ErrorRecord{fed, ErrorType::unread_words, no_detid, own.unit(own.first_unit_of(dcc_spigots))});
  }
};

/// Counts the rows and error records of each spigot.
VmeSource count_spigots(const ExecSpace& exec, const daq::DeviceBlock& block, DeviceView<const Boards> all,
                        const Routes& routes, Workspace& workspace);

/// Writes their digis and samples. `vme_words` is the total of the counts.
void fill_vme_digis(const ExecSpace& exec, const VmeSource& source, const DigiFiller& filler, std::size_t vme_words,
                    Workspace& workspace);

}  // namespace fedreco::hcal
