#include "pixel/device_conditions.hpp"

#include <map>
#include <set>

#include "daq/framing.hpp"

namespace fedreco::pixel {
namespace {

std::vector<ModuleBuckets> share_buckets(const Cabling& cabling, const std::vector<std::uint16_t>& groups) {
  // A module of BPix1 has about this many times as many digis as any other module.
  constexpr int layer1_weight = 4;
  const int layer1_modules = cabling.layout().modules_in(0);
  const auto weight_of = [&](int module) { return module < layer1_modules ? layer1_weight : 1; };

  std::map<std::uint16_t, std::set<int>> by_group;
  for (const CabledRoc& roc : cabling.rocs) by_group[groups[roc.fed]].insert(roc.module);
  std::vector<ModuleBuckets> buckets(most_modules);
  for (const auto& [group, modules] : by_group) {
    int total = 0;
    for (const int module : modules) total += weight_of(module);
    int before = 0;
    for (const int module : modules) {
      const int first = before * sort_buckets / total;
      before += weight_of(module);
      buckets[module] = {static_cast<std::uint16_t>(first),
                         static_cast<std::uint16_t>(before * sort_buckets / total - first)};
    }
  }
  return buckets;
}

}  // namespace

DeviceCabling upload(const ExecSpace& exec, const Cabling& cabling, Arena& device) {
  const Layout& layout = cabling.layout();
  std::vector<std::uint16_t> fed_tables(daq::fed_id_count);
  std::uint16_t tables = 1;
  for (const std::uint16_t fed : cabling.feds()) fed_tables[fed] = tables++;

  std::vector<std::int32_t> entries(std::size_t{tables} * fed_slots);
  std::vector<std::uint32_t> detids(entries.size(), no_detid);
  for (const CabledRoc& roc : cabling.rocs) {
    const int slot = fed_tables[roc.fed] * fed_slots + slot_of(roc.link, roc.roc);
    entries[slot] = roc.entry(layout);
    detids[slot] = roc.detid;
  }

  const std::vector<std::uint16_t> groups = cabling.fed_groups();
  std::uint32_t largest_group = 1;
  for (std::uint32_t fed = 0; fed < groups.size(); ++fed)
    largest_group = std::max(largest_group, fed - groups[fed] + 1);
  return {make_resident(exec, device, fed_tables), make_resident(exec, device, entries),
          make_resident(exec, device, detids),     make_resident(exec, device, share_buckets(cabling, groups)),
          make_resident(exec, device, groups),     largest_group};
}

DeviceGains upload(const ExecSpace& exec, const Gains& gains, const Config& config, Arena& device) {
  const Layout& layout = gains.layout();
  std::vector<std::uint16_t> codes(gain_cells(layout));
  for (int cell = 0; cell < gain_cells(layout); ++cell) {
    codes[cell] = static_cast<std::uint16_t>(gains.gain_codes[cell] | gains.pedestal_codes[cell] << 8U);
  }
  std::vector<std::int32_t> first_pixels(gains.modules_by_pixel.empty() ? 0 : layout.modules(), -1);
  for (int i = 0; i < std::ssize(gains.modules_by_pixel); ++i)
    first_pixels[gains.modules_by_pixel[i]] = i * module_pixels;
  return {make_resident(exec, device, codes),
          make_resident(exec, device, gains.pixel_pedestal_codes),
          make_resident(exec, device, first_pixels),
          {gains.scale, static_cast<float>(config.min_electrons), layer1_end(layout)}};
}

}  // namespace fedreco::pixel
