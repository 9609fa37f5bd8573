#include "core/host_chunks.hpp"
#include "core/warp.hpp"
#include "daq/crc32.hpp"
#include "hcal/raw/unpack.hpp"

namespace fedreco::hcal {
namespace {

/// Each fragment gets one warp per possible board, and one more for the CRCs of its blocks.
void check_crcs_in_warps(const ExecSpace& exec, const daq::CheckedBlock& block, DeviceView<Boards> all,
                         const Workspace& workspace) {
  constexpr int warps = most_boards + 1;
  launch_warps(
      "fedreco::hcal::check_crcs::warps", exec, all.size() * warps, workspace, KOKKOS_LAMBDA(const Warp& warp) {
        const int fragment = warp.index() / warps;
        const int board = warp.index() % warps - 1;
        Boards& boards = all(fragment);
        const auto crc = [](std::uint32_t earlier, const std::uint64_t* words, std::size_t first, std::size_t units) {
          return Warp::reduce(daq::crc32::strided_share<Warp::width>(earlier, words, first, units, Warp::lane()),
                              std::bit_xor());
        };
        if (board < 0) {
          const bool is_bad = has_bad_block_crc({block.words(block.fragments(fragment))}, boards, crc);
          if (is_bad && Warp::lane() == 0) boards.has_bad_crc = true;
        } else if (board < boards.count && has_bad_board_crc(boards, board, crc) && Warp::lane() == 0) {
          boards.list[board].has_bad_crc = true;
        }
      });
}

}  // namespace

DeviceView<Boards> frame_boards(const ExecSpace& exec, const daq::CheckedBlock& block, bool check_crc,
                                Workspace& workspace) {
  const auto all = workspace.take<Boards>(block.fragments.size());
  if (all.empty()) return all;
  // Both buffers are sized for the worst case. Only a payload in several pieces uses `joined`, and usual data use a
  // ninth of `heads`.
  const auto joined = workspace.take<std::uint64_t>(block.all_words.size());
  const auto heads = workspace.take<std::uint32_t>(4 * joined.size());
  launch(
      "fedreco::hcal::find_boards", range(exec, all.size()), KOKKOS_LAMBDA(int i) {
        const daq::Fragment& fragment = block.fragments(i);
        Boards& boards = all(i);
        boards.count = 0;
        boards.is_vme = boards.has_crcs = boards.has_bad_crc = boards.has_stray_piece = false;
        boards.fault = {};
        const auto words = block.words(fragment);
        if (words.empty() || block.faults(i).forbid_decoding()) return;
        boards.is_vme = words.size() > 2 && is_vme(words[1]);
        if (boards.is_vme) return;
        find_boards({words}, span_of(joined, fragment.first_word, words.size()),
                    span_of(heads, std::size_t{4} * fragment.first_word, 4 * words.size()), boards);
      });
  if (check_crc && workspace.schedule() == Schedule::teams) check_crcs_in_warps(exec, block, all, workspace);
  if (check_crc && workspace.schedule() == Schedule::lanes) {
    for_each_host_chunk(
        "fedreco::hcal::check_crcs::lanes", exec, all.size(), 1, [&](std::size_t i, std::size_t /*count*/) {
          Boards& boards = all(i);
          boards.has_bad_crc = has_bad_block_crc({block.words(block.fragments(i))}, boards, daq::crc32::whole);
          for (int board = 0; board < boards.count; ++board)
            boards.list[board].has_bad_crc = has_bad_board_crc(boards, board, daq::crc32::whole);
        });
  }
  return all;
}

}  // namespace fedreco::hcal
