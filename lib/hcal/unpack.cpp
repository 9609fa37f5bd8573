// Count, scan, fill, a fragment at a time. A team finds its boards' channels by a scan over their words.

#include "core/host_chunks.hpp"
#include "daq/collect_errors.hpp"
#include "hcal/error_source.hpp"
#include "hcal/reconstruct.hpp"

namespace fedreco::hcal {
namespace {

constexpr int gpu_team = 128;  // A board has up to 192 channels.

void find_channels_in_teams(const TeamPolicy& teams, std::span<Boards> all) {
  Kokkos::parallel_for(
      "fedreco::hcal::find_channels::teams", light(teams), KOKKOS_LAMBDA(const Team& team) {
        Boards& boards = all[team.league_rank()];
        for (int index = 0; index < boards.count; ++index) {
          Board& board = boards.list[index];
          if (board.content != Board::Content::channels) continue;
          const auto size = static_cast<int>(board.half_word_count());
          Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, size), [&](int at, std::uint32_t& before, bool is_final) {
            const std::uint32_t is_head = board.half_words()[at] >> 15U;
            if (is_final && is_head != 0) board.heads[before] = at;
            before += is_head;
            if (is_final && at == size - 1) board.head_count = before;
          });
          team.team_barrier();
          Counts counts;
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, board.head_count),
                               [&](std::uint32_t i) { counts += counts_of(channel_at(board, i)); });
          Kokkos::atomic_add(&board.counts.digis, counts.digis);
          Kokkos::atomic_add(&board.counts.samples, counts.samples);
        }
      });
}

struct Filler {
  daq::FedBlock block;
  std::span<Boards> all;
  std::span<const Counts> starts;
  Routes routes;
  DigiOutputs out;

  /// Calls `write(board, first rows, writer)` for each board with channels, and `share(rows, value)` to fill the
  /// columns that its digis share.
  template <class Write, class Share>
  KOKKOS_FUNCTION void for_each_board(std::size_t fragment, Write write, Share share) const {
    const daq::Fragment& own = block.fragments[fragment];
    Counts first = starts[fragment];
    for (int index = 0; index < all[fragment].count; ++index) {
      Board& board = all[fragment].list[index];  // NOLINT(misc-const-correctness): `write` changes it
      if (board.content != Board::Content::channels) continue;
      const AmcWord amc = board.amc;
      write(board, first,
            DigiWriter{out, routes.of_board(amc.crate(), amc.slot()), board.header().presamples(), own.event,
                       starts[block.offsets[own.event]].samples});
      if (!out.digis.fed.empty()) {
        share(out.digis.fed.subspan(first.digis, board.counts.digis), static_cast<std::uint16_t>(own.fed));
        share(out.digis.crate.subspan(first.digis, board.counts.digis), static_cast<std::uint8_t>(amc.crate()));
        share(out.digis.slot.subspan(first.digis, board.counts.digis), static_cast<std::uint8_t>(amc.slot()));
      }
      first += board.counts;
    }
  }
};

KOKKOS_INLINE_FUNCTION void write_digis(const Team& team, Board& board, Counts first, const DigiWriter& writer) {
  // Digis in the high half of the sum, and samples in the low.
  Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, board.head_count),
                        [&](std::uint32_t i, std::uint64_t& before, bool is_final) {
                          const ChannelWords words = channel_at(board, i);
                          if (words.is_padding()) return;
                          if (is_final) {
                            const Counts row{first.digis + static_cast<std::uint32_t>(before >> 32U),
                                             first.samples + static_cast<std::uint32_t>(before), 0};
                            const DigiWriter::Remarks remarks = writer.write(words, row);
                            if (remarks.faults != 0) Kokkos::atomic_inc(&board.channel_errors);
                            if (remarks.unmapped != 0) Kokkos::atomic_inc(&board.unmapped);
                            if (!writer.out.samples.adc.empty()) writer.write_samples(words, row.samples);
                          }
                          before += std::uint64_t{1} << 32U | words.sample_count();
                        });
}

struct FillInTeam {
  const Team& team;

  template <class T>
  KOKKOS_FUNCTION void operator()(std::span<T> column, T value) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, static_cast<int>(column.size())),
                         [&](int i) { column[i] = value; });
  }
};

void fill_in_teams(const TeamPolicy& teams, const Filler& filler) {
  Kokkos::parallel_for(
      "fedreco::hcal::fill_digis::teams", light(teams), KOKKOS_LAMBDA(const Team& team) {
        filler.for_each_board(
            team.league_rank(),
            [&](Board& board, Counts first, const DigiWriter& writer) { write_digis(team, board, first, writer); },
            FillInTeam{team});
      });
}

void fill_umnio(const ExecSpace& exec, const daq::FedBlock& block, std::span<const Boards> all,
                std::span<const Counts> starts, const Umnio& umnio) {
  Kokkos::parallel_for(
      "fedreco::hcal::fill_umnio", range(exec, all.size()), KOKKOS_LAMBDA(int fragment) {
        std::uint32_t row = starts[fragment].umnio_entries;
        for (int index = 0; row < starts[fragment + 1].umnio_entries; ++index) {
          const Board& board = all[fragment].list[index];
          for (std::uint32_t entry = 0; entry < board.counts.umnio_entries; ++entry, ++row) {
            const std::uint16_t* halves = board.half_words();
            const auto pair = [&](std::uint32_t at) { return halves[at] | std::uint32_t{halves[at + 1]} << 16U; };
            const bool has_entries = umnio_entry_count(board) > 0;
            umnio.fed[row] = static_cast<std::uint16_t>(block.fragments[fragment].fed);
            umnio.event_type[row] = static_cast<std::uint8_t>(board.header().event_type());
            umnio.orbit[row] = bit_field(board.words[1], 16, 16) | std::uint32_t{halves[0]} << 16U;
            umnio.run[row] = pair(1);
            umnio.spill[row] = halves[3] & 0x7FFFU;
            umnio.in_spill[row] = halves[3] >> 15U;
            umnio.id[row] = has_entries ? halves[umnio_header_halves + 3 * entry] : Umnio::no_entry;
            umnio.value[row] = has_entries ? pair(umnio_header_halves + 3 * entry + 1) : 0;
          }
        }
      });
}

}  // namespace

Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, std::span<Boards> boards, const Routes& routes,
                Kept kept, Workspace& workspace) {
  const bool in_teams = workspace.schedule() == Schedule::teams && !boards.empty();
  const bool in_lanes = workspace.schedule() == Schedule::lanes;
  const TeamPolicy teams = workspace.teams(exec, boards.size(), gpu_team);
  if (in_teams) find_channels_in_teams(teams, boards);
  if (in_lanes) {
    for_each_host_chunk("fedreco::hcal::find_channels::lanes", exec, boards.size(), 1,
                        [&](std::size_t i, std::size_t /*count*/) {
                          for (Board& board : std::span(boards[i].list).first(boards[i].count)) {
                            if (board.content == Board::Content::channels) find_channels_in_lanes(board);
                          }
                        });
  }
  const auto rows = scan_counts<Counts>(
      "fedreco::hcal::count_digis", exec, boards.size(),
      KOKKOS_LAMBDA(int i) {
        Counts sum;
        for (int index = 0; index < boards[i].count; ++index) sum += boards[i].list[index].counts;
        return sum;
      },
      workspace);

  const DigiOutputs out{workspace.produce_if<Digis>(kept.digis, block.events(), rows.total.digis),
                        workspace.produce_if<Samples>(kept.samples, block.events(), rows.total.samples),
                        workspace.take<Channel>(rows.total.digis)};
  const auto umnio = workspace.produce<Umnio>(Umnio::name, block.events(), rows.total.umnio_entries);
  const auto starts = rows.starts;
  const auto digi_offsets = out.digis.offsets;
  const auto sample_offsets = out.samples.offsets;
  Kokkos::parallel_for(
      "fedreco::hcal::offsets", range(exec, block.events() + 1), KOKKOS_LAMBDA(int event) {
        const Counts first = starts[block.offsets[event]];
        digi_offsets[event] = first.digis;
        sample_offsets[event] = first.samples;
        umnio.offsets[event] = first.umnio_entries;
      });

  const Filler filler{block, boards, starts, routes, out};
  if (in_teams) fill_in_teams(teams, filler);
  if (in_lanes) {
    for_each_host_chunk("fedreco::hcal::fill_digis::lanes", exec, boards.size(), 1,
                        [&](std::size_t i, std::size_t /*count*/) {
                          filler.for_each_board(i, write_digis_in_lanes,
                                                [](auto column, auto value) { std::ranges::fill(column, value); });
                        });
  }
  fill_umnio(exec, block, boards, starts, umnio);
  daq::collect_errors(exec, errors_name, block, ErrorSource{block.fragments, boards, routes}, workspace);
  return {out.channels, digi_offsets};
}

}  // namespace fedreco::hcal
