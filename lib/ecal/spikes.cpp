// A particle that hits a photodetector directly gives a large signal with no shower around it. The cuts on such spikes
// are those of CMSSW's EcalCleaningAlgo.

#include "core/algorithms/index_set.hpp"
#include "core/event_places.hpp"
#include "core/simd/logarithm.hpp"
#include "ecal/flags.hpp"
#include "ecal/grid.hpp"
#include "ecal/reconstruct.hpp"

namespace fedreco::ecal {
namespace {

constexpr float least_barrel_spike = 4;
constexpr float least_endcap_spike = 15;

/// Next to a gap between modules, or to the rim of an endcap, a shower loses some of its neighbours.
constexpr bool is_near_crack(std::uint32_t raw) {
  if (is_barrel_id(raw)) {
    const BarrelId id = BarrelId::of_raw(raw);
    return id.ring() == 0 || (id.ring() >= 24 && id.ring() % 20 == 4) || id.across() % 19 == 0;
  }
  bool has_gap = false;
  FEDRECO_ROLLED
  for (int i = 0; i < 9; ++i) has_gap = has_gap || moved_by(raw, i / 3 - 1, i % 3 - 1) == 0;
  return has_gap;
}

/// The hits of an event that are above the noise, by crystal.
struct Surroundings {
  IndexSet places;
  std::span<const std::int32_t> rows;
  std::span<const float> energies;

  struct Cross {
    float sum = 0;
    float highest = 0;
    std::uint32_t highest_id = 0;
  };

  /// The four crystals that share a side with this one.
  [[nodiscard]] KOKKOS_FUNCTION Cross cross_of(std::uint32_t raw) const {
    Cross cross;
    FEDRECO_ROLLED
    for (int side = 0; side < 4; ++side) {
      const int step = side % 2 == 0 ? 1 : -1;
      const std::uint32_t other = moved_by(raw, side < 2 ? step : 0, side < 2 ? 0 : step);
      const int rank = other == 0 ? -1 : places.find(place_of(other), -1);
      const float energy = rank < 0 ? 0 : energies[rows[rank]];
      cross = {cross.sum + energy, lanes::max(energy, cross.highest),
               energy > cross.highest ? other : cross.highest_id};
    }
    return cross;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint32_t flag_of(std::uint32_t raw, float energy, SpikeCuts cuts) const {
    constexpr float log10_of_2 = 0.30103F;
    const bool is_barrel = is_barrel_id(raw);
    const bool is_run1 = cuts == SpikeCuts::run1;
    const bool at_crack = is_near_crack(raw);
    if (energy < (is_barrel ? least_barrel_spike : least_endcap_spike) * (at_crack && is_run1 ? 2.0F : 1.0F)) return 0;
    const float decades = log10_of_2 * lanes::log2(energy);
    const float least_share = !is_barrel ? 0.02F * decades - 0.0125F
                              : is_run1  ? 0.04F * decades - 0.024F
                                         : 0.02F * decades + 0.02F;
    const Cross own = cross_of(raw);
    if (own.sum / energy < least_share / (!at_crack ? 1 : is_run1 ? 3 : 2.5F)) return flag::weird;
    if (!is_barrel || energy < (at_crack ? 20.0F : 10.0F)) return 0;
    // Each cross holds the other crystal of the pair, so this is the share of the six crystals around the pair.
    const float around_pair = (own.sum + cross_of(own.highest_id).sum) / (energy + own.highest) - 1;
    return around_pair < (at_crack ? 0.04F / 3 : 0.04F) ? flag::di_weird : 0;
  }
};

struct FlagSpikes {
  Hits hits;
  SpikeCuts cuts;
  EventPlaces layout;
  DeviceView<std::int32_t> all_places;
  DeviceView<std::int32_t> all_rows;
  DeviceView<float> all_energies;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    const std::size_t first = hits.offsets(event);
    const int size = static_cast<int>(hits.offsets(event + 1) - first);
    const auto detids = span_of(hits.detid, first, size);
    const auto energies = span_of(hits.energy, first, size);
    const auto places = layout.of(all_places, event, first, size);
    const auto rows = layout.of(all_rows, event, first, size);
    const auto lit = layout.of(all_energies, event, first, size);
    const int count = team_select(
        team, size, [&](int row) { return energies[row] >= (is_barrel_id(detids[row]) ? 0.08F : 0.3F); },
        [&](int row, int at) {
          places[at] = place_of(detids[row]);
          lit[at] = energies[row];
        });
    const Surroundings around{IndexSet(team, grid_places), rows, lit};
    around.places.collect(team, places.first(count), rows);
    team_for(team, 0, size, [&](int row) {
      if (energies[row] < (is_barrel_id(detids[row]) ? least_barrel_spike : least_endcap_spike)) return;
      const std::uint32_t spike = around.flag_of(detids[row], energies[row], cuts);
      if (spike != 0) hits.flags(first + row) = (hits.flags(first + row) & ~flag::good) | spike;
    });
  }
};

}  // namespace

void flag_spikes(const ExecSpace& exec, const Hits& hits, SpikeCuts cuts, Workspace& workspace) {
  if (cuts == SpikeCuts::off) return;
  const std::size_t events = hits.offsets.size() - 1;
  const EventPlaces layout(exec, events, hits.detid.size());
  launch("fedreco::ecal::flag_spikes",
         workspace.teams(exec, events, 256).set_scratch_size(0, Kokkos::PerTeam(IndexSet::scratch_bytes(grid_places))),
         FlagSpikes{hits, cuts, layout, layout.take<std::int32_t>(workspace), layout.take<std::int32_t>(workspace),
                    layout.take<float>(workspace)});
}

}  // namespace fedreco::ecal
