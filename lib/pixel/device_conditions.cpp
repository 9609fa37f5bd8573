#include "pixel/device_conditions.hpp"

#include "daq/framing.hpp"

namespace fedreco::pixel {

DeviceConditions upload(const ExecSpace& exec, const Cabling& cabling, const Gains& gains, const Thresholds& thresholds,
                        const Config& config, Arena& device) {
  std::vector<std::uint16_t> fed_tables(daq::fed_id_count);
  std::uint16_t tables = 1;
  for (const std::uint16_t fed : cabling.feds()) fed_tables[fed] = tables++;

  std::vector<std::int32_t> entries(std::size_t{tables} * fed_slots);
  std::vector<std::uint32_t> detids(entries.size(), no_detid);
  for (const CabledRoc& roc : cabling.rocs) {
    const int slot = fed_tables[roc.fed] * fed_slots + roc.link * link_rocs + roc.roc - 1;
    entries[slot] = roc_entry::make({roc.detid}, roc.module, roc.roc_in_module, roc.bad);
    detids[slot] = roc.detid;
  }

  std::vector<std::uint16_t> codes(gain_cells);
  for (int cell = 0; cell < gain_cells; ++cell) {
    codes[cell] = static_cast<std::uint16_t>(gains.gain_codes[cell] | gains.pedestal_codes[cell] << 8U);
  }
  return {make_resident(exec, device, fed_tables),
          make_resident(exec, device, entries),
          make_resident(exec, device, detids),
          {make_resident(exec, device, codes), gains.scale, static_cast<float>(config.min_electrons)},
          thresholds};
}

}  // namespace fedreco::pixel
