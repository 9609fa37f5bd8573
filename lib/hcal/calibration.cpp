#include "hcal/calibration.hpp"

#include <limits>
#include <map>

#include "core/input_error.hpp"
#include "hcal/cell_maker.hpp"

namespace fedreco::hcal {
namespace {

std::uint16_t cell_number(std::size_t index) {
  if (index > std::numeric_limits<std::uint16_t>::max())
    throw InputError("the HCAL map is over the limit of 65,536 channels per subdetector");
  return static_cast<std::uint16_t>(index);
}

/// Chooses the pulse of each cell, and makes the tables for each different choice once.
class PulseLibrary {
 public:
  PulseLibrary(const Conditions& conditions, const Config& config, HostCalibration& host)
      : conditions_(conditions), config_(config), host_(host) {
    for (const Chip chip : {Chip::qie8, Chip::qie11}) of_fit(0, chip);
  }

  /// For a cell that MAHI fits, an index into HostCalibration::pulses.
  std::uint16_t of_fit(std::uint32_t detid, Chip chip) {
    const bool is_sipm = chip == Chip::qie11;
    PulseChoice choice =
        own_or(detid, {is_sipm ? conditions_.shape.number : hpd_shape_number, config_.containment_phase});
    if (is_sipm && conditions_.is_shape_given) choice.shape = conditions_.shape.number;
    choice.phase = config_.given_containment_phase.value_or(choice.phase);
    const auto [place, is_new] = fits_.try_emplace(choice, fits_.size());
    Settings settings = config_;
    settings.containment_phase = choice.phase;
    if (is_new) host_.pulses.push_back(PulseTables::of(choice.shape, settings));
    return checked(place->second);
  }

  /// For a cell whose window is summed, an index into HostCalibration::window_sums.
  std::uint16_t of_sum(std::uint32_t detid) {
    const Subdetector part = std::max(subdetector_of(detid), Subdetector::endcap);
    const bool is_central = part == Subdetector::endcap;
    PulseChoice choice = own_or(detid, {hpd_shape_number, is_central ? config_.windows.central_phase : outer_phase});
    if (is_central) choice.phase = config_.given_central_phase.value_or(choice.phase);
    const auto [place, is_new] = sums_.try_emplace({part, choice}, sums_.size());
    if (is_new) host_.window_sums.push_back(window_sum(part, config_.windows, choice.shape, choice.phase));
    return checked(place->second);
  }

 private:
  [[nodiscard]] PulseChoice own_or(std::uint32_t detid, PulseChoice otherwise) const {
    const auto found = conditions_.reco_params.by_detid.find(detid);
    return found == conditions_.reco_params.by_detid.end() ? otherwise : found->second;
  }

  /// The fit holds the place of a cell's tables in a float.
  static std::uint16_t checked(std::size_t index) {
    if (index >= 10'000)
      throw InputError("the HCAL's cells are over the limit of 10,000 different pulse shapes and phases");
    return static_cast<std::uint16_t>(index);
  }

  const Conditions& conditions_;
  const Config& config_;
  HostCalibration& host_;
  std::map<PulseChoice, std::size_t> fits_;
  std::map<std::pair<Subdetector, PulseChoice>, std::size_t> sums_;
};

/// Gives each row of the map its route and its cell.
class Router {
 public:
  Router(const Conditions& conditions, const Config& config, HostCalibration& host)
      : maker_(conditions),
        pulses_(conditions, config, host),
        config_(config),
        sums_vme_(conditions.sums_vme_channels),
        host_(host) {}

  void add_utca(Address address, std::uint32_t detid) {
    const std::size_t index = route_index(Address::board_index(address.crate, address.slot), address.place());
    host_.channels[index] = route_to(detid, false);
    if (gives_hits(detid)) utca_boards_[detid] = static_cast<std::uint16_t>(index / Address::board_places);
  }

  /// Call this after all calls of add_utca.
  void add_vme(VmeAddress address, std::uint32_t detid) {
    const std::size_t index = route_index(VmeAddress::board_index(address.dcc, address.spigot), address.place());
    host_.channels[index] = route_to(detid, sums_vme_);
    const auto twin = utca_boards_.find(detid);
    if (twin != utca_boards_.end() || !host_.twin_boards.empty()) host_.twin_boards.resize(host_.channels.size());
    if (twin != utca_boards_.end()) host_.twin_boards[index] = twin->second;
  }

 private:
  std::size_t route_index(std::uint32_t board_index, int place) {
    std::uint16_t& board = host_.boards.at(board_index);
    if (board == 0) {
      board = static_cast<std::uint16_t>(host_.channels.size() / Address::board_places);
      host_.channels.resize(host_.channels.size() + Address::board_places);
    }
    return std::size_t{board} * Address::board_places + place;
  }

  Cell fitted_cell(std::uint32_t detid, Chip chip) {
    Cell cell = maker_.cell(detid, chip);
    cell.pulse = pulses_.of_fit(detid, chip);
    return cell;
  }

  Cell summed_cell(std::uint32_t detid) {
    Cell cell = maker_.cell(detid, Chip::qie8);
    cell.pulse = pulses_.of_sum(detid);
    return cell;
  }

  Route route_to(std::uint32_t detid, bool sums_central) {
    const auto quality = maker_.row(Constant::quality, detid);
    Route route{detid, 0, Route::Kind::digis_only,
                !quality.empty() && config_.drops(static_cast<std::uint32_t>(quality[0]))};
    const CellId cell = CellId::of_raw(detid);
    const bool is_central = cell.subdetector == Subdetector::barrel || cell.subdetector == Subdetector::endcap;
    if (cell.subdetector == Subdetector::outer || (is_central && sums_central)) {
      route.kind = Route::Kind::summed;
      route.cell = cell_number(host_.summed_cells.size());
      host_.summed_cells.push_back(summed_cell(detid));
    } else if (is_central) {
      route.kind = Route::Kind::central;
      route.cell = cell_number(host_.sipm_cells.size());
      host_.sipm_cells.push_back(fitted_cell(detid, Chip::qie11));
      host_.hpd_cells.push_back(fitted_cell(detid, Chip::qie8));
    } else if (cell.subdetector == Subdetector::forward && cell.depth >= 1 && cell.depth <= 4) {
      const std::size_t first = first_anodes_.try_emplace(cell.tube().raw(), host_.anodes.size()).first->second;
      host_.anodes.resize(2 * first_anodes_.size());
      host_.tubes.resize(host_.anodes.size());
      route.kind = Route::Kind::forward;
      route.cell = cell_number(first + (cell.depth > 2 ? 1 : 0));
      host_.anodes[route.cell] = maker_.cell(detid, Chip::qie10);
      host_.tubes[route.cell] = summed_cell(detid);
    }
    return route;
  }

  CellMaker maker_;
  PulseLibrary pulses_;
  const Config& config_;
  bool sums_vme_;
  HostCalibration& host_;
  std::map<std::uint32_t, std::size_t> first_anodes_;
  std::unordered_map<std::uint32_t, std::uint16_t> utca_boards_;
};

}  // namespace

HostCalibration::HostCalibration(const Conditions& conditions, const Config& config)
    : boards(VmeAddress::board_index(VmeAddress::dccs, 0)),
      channels(Address::board_places),
      bins{qie_bins(Chip::qie8), qie_bins(Chip::qie11)},
      hb_minus(hb_minus_curves(conditions.hb_minus)),
      settings(config) {
  settings.time_by_derivative = config.time_method == "derivative";

  // The cells are numbered in the order of readout, so that the channels of an event read the tables from start to end.
  std::map<std::uint32_t, std::uint32_t> utca;
  std::map<std::uint32_t, std::uint32_t> vme;
  for (std::size_t row = 0; row < conditions.map.detids.size(); ++row) {
    const std::uint32_t id = conditions.map.electronics_ids[row];
    (is_vme_id(id) ? vme[VmeAddress::of_raw(id).raw()] : utca[id]) = conditions.map.detids[row];
  }
  Router router(conditions, config, *this);
  for (const auto& [id, detid] : utca) router.add_utca(Address::of_raw(id), detid);
  for (const auto& [id, detid] : vme) router.add_vme(VmeAddress::of_raw(id), detid);
}

std::span<const Route> HostCalibration::routes_of(std::uint32_t board_index) const {
  const std::size_t board = boards.at(board_index);
  return std::span(channels).subspan(board * Address::board_places, Address::board_places);
}

}  // namespace fedreco::hcal
