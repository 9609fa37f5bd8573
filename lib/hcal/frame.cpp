#include "core/host_chunks.hpp"
#include "daq/crc32.hpp"
#include "hcal/reconstruct.hpp"

namespace fedreco::hcal {
namespace {

constexpr int gpu_crc_team = 64;  // A board has a few hundred words.

void check_crcs_in_teams(TeamPolicy teams, const daq::CheckedBlock& block, std::span<Boards> all) {
  teams.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes_for<std::uint32_t>(1)));
  Kokkos::parallel_for(
      "fedreco::hcal::check_crcs::teams", light(teams), KOKKOS_LAMBDA(const Team& team) {
        Boards& boards = all[team.league_rank()];
        std::uint32_t& sum = take_scratch<std::uint32_t>(team, 1)[0];
        const bool is_first = team.team_rank() == 0;
        const auto crc = [&](std::uint32_t earlier, const std::uint64_t* words, std::size_t first, std::size_t units) {
          if (is_first) sum = 0;
          team.team_barrier();
          Kokkos::atomic_xor(&sum, daq::crc32::share(earlier, words, first, units, team.team_rank(), team.team_size()));
          team.team_barrier();
          const std::uint32_t whole = sum;
          team.team_barrier();
          return whole;
        };
        check_crcs(
            {block.words(block.fragments[team.league_rank()])}, boards, crc,
            [&] {
              if (is_first) boards.has_bad_crc = true;
            },
            [&](int board) {
              if (is_first) boards.list[board].has_bad_crc = true;
            });
      });
}

}  // namespace

std::span<Boards> frame_boards(const ExecSpace& exec, const daq::CheckedBlock& block, bool check_crc,
                               Workspace& workspace) {
  const auto all = workspace.take<Boards>(block.fragments.size());
  if (all.empty()) return all;
  // Only a payload in pieces touches the first, and a ninth of the second is used.
  const auto joined = workspace.take<std::uint64_t>(block.bytes.size() / daq::word_bytes);
  const auto heads = workspace.take<std::uint32_t>(4 * joined.size());
  Kokkos::parallel_for(
      "fedreco::hcal::find_boards", range(exec, all.size()), KOKKOS_LAMBDA(int i) {
        const daq::Fragment& fragment = block.fragments[i];
        Boards& boards = all[i];
        boards.count = 0;
        boards.has_crcs = boards.has_bad_crc = boards.has_stray_piece = false;
        boards.fault = {};
        if (block.words(fragment).empty() || block.faults[i].forbid_decoding()) return;
        find_boards({block.words(fragment)}, &joined[fragment.first_word], &heads[std::size_t{4} * fragment.first_word],
                    boards);
      });
  if (check_crc && workspace.schedule() == Schedule::teams)
    check_crcs_in_teams(workspace.teams(exec, all.size(), gpu_crc_team), block, all);
  if (check_crc && workspace.schedule() == Schedule::lanes) {
    for_each_host_chunk(
        "fedreco::hcal::check_crcs::lanes", exec, all.size(), 1, [&](std::size_t i, std::size_t /*count*/) {
          check_crcs(
              {block.words(block.fragments[i])}, all[i], daq::crc32::whole, [&] { all[i].has_bad_crc = true; },
              [&](int board) { all[i].list[board].has_bad_crc = true; });
        });
  }
  return all;
}

}  // namespace fedreco::hcal
