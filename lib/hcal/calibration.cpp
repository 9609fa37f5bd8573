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

}  // namespace

HostCalibration::HostCalibration(const Conditions& conditions, const Config& config)
    : boards(std::size_t{Address::crates} * Address::slots),
      channels(Address::board_places),
      bins{qie_bins(Chip::qie8), qie_bins(Chip::qie11)},
      pulses{PulseTables::of(hpd_shape_number, config), PulseTables::of(conditions.shape.number, config)},
      hb_minus(hb_minus_curves(conditions.hb_minus)),
      settings(config) {
  settings.time_by_derivative = config.time_method == "derivative";
  // The cells are numbered in the order of readout, so that the channels of an event read the tables from start to end.
  std::map<std::uint32_t, std::uint32_t> by_address;
  for (std::size_t row = 0; row < conditions.map.detids.size(); ++row) {
    const std::uint32_t id = conditions.map.electronics_ids[row];
    if ((id & Address::utca_bit) != 0) by_address[id] = conditions.map.detids[row];
  }
  const CellMaker maker(conditions);
  std::map<std::uint32_t, std::size_t> first_anodes;
  for (const auto& [id, detid] : by_address) {
    const Address address = Address::of_raw(id);
    std::uint16_t& board = boards[Address::board_index(address.crate, address.slot)];
    if (board == 0) {
      board = static_cast<std::uint16_t>(channels.size() / Address::board_places);
      channels.resize(channels.size() + Address::board_places);
    }
    const auto quality = maker.row(Constant::quality, detid);
    Route& route = channels[board * Address::board_places + address.place()];
    route = {detid, 0, Route::Kind::digis_only,
             !quality.empty() && config.drops(static_cast<std::uint32_t>(quality[0]))};
    const CellId cell = CellId::of_raw(detid);
    if (cell.subdetector == Subdetector::barrel || cell.subdetector == Subdetector::endcap) {
      route.kind = Route::Kind::central;
      route.cell = cell_number(sipm_cells.size());
      sipm_cells.push_back(maker.cell(detid, Chip::qie11));
      hpd_cells.push_back(maker.cell(detid, Chip::qie8));
    } else if (cell.subdetector == Subdetector::forward && cell.depth >= 1 && cell.depth <= 4) {
      const std::size_t first = first_anodes.try_emplace(cell.tube().raw(), anodes.size()).first->second;
      anodes.resize(2 * first_anodes.size());
      route.kind = Route::Kind::forward;
      route.cell = cell_number(first + (cell.depth > 2 ? 1 : 0));
      anodes[route.cell] = maker.cell(detid, Chip::qie10);
    }
  }
}

std::span<const Route> HostCalibration::routes_of(int crate, int slot) const {
  const std::size_t board = boards.at(Address::board_index(crate, slot));
  return std::span(channels).subspan(board * Address::board_places, Address::board_places);
}

}  // namespace fedreco::hcal
