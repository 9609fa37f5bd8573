// Unpacks in three steps: count, scan and fill. The team schedule has one warp per board, and a board has up to 192
// channels.

#include "hcal/raw/unpack.hpp"

#include "core/atomics.hpp"
#include "core/warp.hpp"
#include "daq/collect_errors.hpp"
#include "hcal/raw/error_source.hpp"

namespace fedreco::hcal {
namespace {

/// Returns the board of a warp, or null if that board is absent or has no channels.
KOKKOS_INLINE_FUNCTION Board* board_of(const Warp& warp, const DeviceView<Boards>& all) {
  Boards& boards = all(warp.index() / most_boards);
  const int index = warp.index() % most_boards;
  return index < boards.count && boards.list[index].content == Board::Content::channels ? &boards.list[index] : nullptr;
}

void find_channels_in_warps(const ExecSpace& exec, DeviceView<Boards> all, const Workspace& workspace) {
  launch_warps(
      "fedreco::hcal::find_channels::warps", exec, all.size() * most_boards, workspace,
      KOKKOS_LAMBDA(const Warp& warp) {
        Board* const shared = board_of(warp, all);
        if (shared == nullptr) return;
        Board board = *shared;
        for (std::uint32_t first = 0; first < board.half_word_count(); first += Warp::width) {
          const std::uint32_t at = first + Warp::lane();
          const bool is_head = at < board.half_word_count() && board.half_words()[at] >> 15U != 0;
          const Warp::Mask heads = Warp::ballot(is_head);
          if (is_head) board.heads[board.head_count + Warp::rank_in(heads)] = at;
          board.head_count += Warp::count(heads);
        }
        Warp::sync();
        Counts own;
        for (std::uint32_t i = Warp::lane(); i < board.head_count; i += Warp::width)
          own += counts_of(channel_at(board, i));
        const Counts counts{Warp::reduce(own.digis, std::plus()), Warp::reduce(own.samples, std::plus()), 0};
        if (Warp::lane() != 0) return;
        shared->head_count = board.head_count;
        shared->counts = counts;
      });
}

struct WriteInWarp {
  KOKKOS_FUNCTION void operator()(Board& shared, Counts next, const DigiWriter& writer) const {
    // Only the members that stay fixed are copied, because other lanes add to the error counts at the same time.
    Board board{};
    board.words = shared.words;
    board.size = shared.size;
    board.heads = shared.heads;
    board.head_count = shared.head_count;
    for (std::uint32_t first = 0; first < board.head_count; first += Warp::width) {
      const std::uint32_t i = first + Warp::lane();
      const ChannelWords words = channel_at(board, i < board.head_count ? i : first);
      const Counts own = i < board.head_count ? counts_of(words) : Counts{};
      const Warp::Mask digis = Warp::ballot(own.digis != 0);
      const std::uint32_t samples = Warp::running_sum(own.samples);
      if (own.digis != 0) {
        const Counts row{next.digis + Warp::rank_in(digis), next.samples + samples - own.samples, 0};
        const DigiWriter::ErrorCounts errors = writer.write(words, row);
        if (errors.faults != 0) atomic::increment(shared.channel_errors);
        if (errors.unmapped != 0) atomic::increment(shared.unmapped);
        if (writer.out.has_samples()) writer.write_samples(words, row.samples);
      }
      next += {static_cast<std::uint32_t>(Warp::count(digis)), Warp::from_lane(Warp::width - 1, samples), 0};
    }
  }
};

struct ShareInWarp {
  template <class T>
  KOKKOS_FUNCTION void operator()(std::span<T> column, T value) const {
    for (std::size_t i = Warp::lane(); i < column.size(); i += Warp::width) column[i] = value;
  }
};

void fill_digis_in_warps(const ExecSpace& exec, const DigiFiller& filler, const Workspace& workspace) {
  launch_warps(
      "fedreco::hcal::fill_digis::warps", exec, filler.all.size() * most_boards, workspace,
      KOKKOS_LAMBDA(const Warp& warp) {
        Board* const board = board_of(warp, filler.all);
        if (board == nullptr) return;
        const int fragment = warp.index() / most_boards;
        Counts first = filler.starts(fragment);
        for (const Board* earlier = filler.all(fragment).list.data(); earlier != board; ++earlier)
          first += earlier->counts;
        filler.fill(fragment, *board, first, WriteInWarp{}, ShareInWarp{});
      });
}

void fill_umnio(const ExecSpace& exec, const daq::DeviceBlock& block, DeviceView<const Boards> all,
                DeviceView<const Counts> starts, const Umnio& umnio) {
  launch(
      "fedreco::hcal::fill_umnio", range(exec, all.size()), KOKKOS_LAMBDA(int fragment) {
        std::uint32_t row = starts(fragment).umnio_entries;
        for (int index = 0; row < starts(fragment + 1).umnio_entries; ++index) {
          const Board& board = all(fragment).list[index];
          for (std::uint32_t entry = 0; entry < board.counts.umnio_entries; ++entry, ++row) {
            const std::uint16_t* halves = board.half_words();
            const auto pair = [&](std::uint32_t at) { return halves[at] | std::uint32_t{halves[at + 1]} << 16U; };
            const bool has_entries = umnio_entry_count(board) > 0;
            umnio.fed(row) = static_cast<std::uint16_t>(block.fragments(fragment).fed);
            umnio.event_type(row) = static_cast<std::uint8_t>(board.header().event_type());
            umnio.orbit(row) = bit_field(board.words[1], 16, 16) | std::uint32_t{halves[0]} << 16U;
            umnio.run(row) = pair(1);
            umnio.spill(row) = halves[3] & 0x7FFFU;
            umnio.in_spill(row) = halves[3] >> 15U;
            umnio.id(row) = has_entries ? halves[umnio_header_halves + 3 * entry] : Umnio::no_entry;
            umnio.value(row) = has_entries ? pair(umnio_header_halves + 3 * entry + 1) : 0;
          }
        }
      });
}

}  // namespace

Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, DeviceView<Boards> boards, const Routes& routes,
                Kept kept, Workspace& workspace) {
  const bool in_warps = workspace.schedule() == Schedule::teams;
  if (in_warps) {
    find_channels_in_warps(exec, boards, workspace);
  } else if constexpr (!on_gpu) {
    find_channels_in_lanes(exec, boards);
  }
  const VmeSource vme = count_spigots(exec, block, boards, routes, workspace);
  const auto rows = scan_counts<Counts>(
      "fedreco::hcal::count_digis", exec, boards.size(),
      KOKKOS_LAMBDA(int i) {
        if (boards(i).is_vme) return vme.counts_before(i, dcc_spigots);
        Counts sum;
        for (int index = 0; index < boards(i).count; ++index) sum += boards(i).list[index].counts;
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
  launch(
      "fedreco::hcal::offsets", range(exec, block.events() + 1), KOKKOS_LAMBDA(int event) {
        const Counts first = starts(block.offsets(event));
        digi_offsets(event) = first.digis;
        sample_offsets(event) = first.samples;
        umnio.offsets(event) = first.umnio_entries;
      });

  const DigiFiller filler{block, boards, starts, routes, out};
  if (in_warps) {
    fill_digis_in_warps(exec, filler, workspace);
  } else if constexpr (!on_gpu) {
    fill_digis_in_lanes(exec, filler);
  }
  if (rows.total.vme_words > 0) fill_vme_digis(exec, vme, filler, rows.total.vme_words, workspace);
  fill_umnio(exec, block, boards, starts, umnio);
  daq::collect_errors(exec, errors_name, block, ErrorSource{block.fragments, boards, routes, vme}, workspace);
  return {out.channels, digi_offsets};
}

}  // namespace fedreco::hcal
