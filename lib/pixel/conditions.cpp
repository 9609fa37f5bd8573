#include "pixel/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "core/input_error.hpp"
#include "daq/framing.hpp"
#include "pixel/modules.hpp"
#include "pixel/word.hpp"

namespace fedreco::pixel {
namespace {

constexpr float phase0_factor = 65;
constexpr float run2_factor = 47;

auto address(const CabledRoc& roc) { return std::tuple(roc.fed, roc.link, roc.roc); }

[[noreturn]] void refuse(const CabledRoc& roc, const std::string& cause) {
  throw InputError(fmt::format("FED {}, link {}, ROC {}: {}", roc.fed, roc.link, roc.roc, cause));
}

const Layout& layout_with(std::uint32_t detid) { return phase0_module(detid) ? phase0 : phase1; }

void check_ranges(const CabledRoc& roc, const Layout& layout) {
  const auto check = [&](std::string_view what, int value, int least, int most) {
    if (value < least || value > most) refuse(roc, fmt::format("{} {} is outside {} to {}", what, value, least, most));
  };
  check("FED", roc.fed, 0, daq::fed_id_count - 1);
  check("link", roc.link, 1, layout.fed_links);
  check("ROC", roc.roc, 1, layout.link_rocs);
  check("module", roc.module, 0, layout.modules() - 1);
  check("roc_in_module", roc.roc_in_module, 0, size_of(layout, roc.module).rocs() - 1);
  const DetId detid{roc.detid};
  if (!detid.is_barrel() && !detid.is_endcap()) refuse(roc, fmt::format("{} is not a pixel detid", roc.detid));
  if (layout_with(roc.detid).phase != layout.phase)
    refuse(roc, fmt::format("{} is not a detid of the {} detector, as the first is", roc.detid, layout.name()));
  if (const std::optional<int> module = phase0_module(roc.detid); module && *module != roc.module)
    refuse(roc, fmt::format("detid {} is module {}, not {}", roc.detid, *module, roc.module));
}

template <class Visit>
void for_each_cabling_column(Visit visit) {
  visit("fed", &CabledRoc::fed, std::uint16_t{});
  visit("link", &CabledRoc::link, std::uint8_t{});
  visit("roc", &CabledRoc::roc, std::uint8_t{});
  visit("detid", &CabledRoc::detid, std::uint32_t{});
  visit("roc_in_module", &CabledRoc::roc_in_module, std::uint8_t{});
  visit("module", &CabledRoc::module, std::uint16_t{});
  visit("bad", &CabledRoc::bad, std::uint8_t{});
}

struct ScaleField {
  const char* name;
  float GainScale::*value;
  const char* unit;
};

constexpr auto scale_fields = std::to_array<ScaleField>({
    {"min_gain", &GainScale::min_gain, "VCAL/ADC"},
    {"gain_step", &GainScale::gain_step, "VCAL/ADC"},
    {"min_pedestal", &GainScale::min_pedestal, "ADC"},
    {"pedestal_step", &GainScale::pedestal_step, "ADC"},
    {"layer1_factor", &GainScale::layer1_factor, "electrons/VCAL"},
    {"layer1_offset", &GainScale::layer1_offset, "electrons"},
    {"factor", &GainScale::factor, "electrons/VCAL"},
    {"offset", &GainScale::offset, "electrons"},
});

}  // namespace

std::int32_t CabledRoc::entry(const Layout& layout) const {
  const RocPlace place = place_of_roc(layout, module, {detid}, roc_in_module);
  return make_key<std::int32_t>(module, place.row, place.col) | (place.is_upper ? roc_entry::upper : 0) |
         (place.sends_row_and_column ? roc_entry::layer1 : 0) | (bad ? 0 : roc_entry::good);
}

const Layout& Cabling::layout() const { return rocs.empty() ? phase1 : layout_with(rocs.front().detid); }

const Layout& Cabling::layout_of(const Table& table) {
  const auto detids = table.get<std::uint32_t>("detid");
  return detids.empty() ? phase1 : layout_with(detids.front());
}

void Cabling::validate() const {
  if (rocs.empty()) throw InputError("the cabling has no ROC");
  std::set<decltype(address(rocs.front()))> addresses;
  std::vector<const CabledRoc*> first_of_module(most_modules);
  std::vector<bool> taken(std::size_t{most_modules} * module_rocs);
  std::map<std::uint32_t, std::uint16_t> module_of_detid;
  const Layout& own = layout();
  for (const CabledRoc& roc : rocs) {
    check_ranges(roc, own);
    if (!addresses.insert(address(roc)).second) refuse(roc, "it is listed twice");
    const std::size_t place = std::size_t{roc.module} * module_rocs + roc.roc_in_module;
    if (taken[place]) refuse(roc, fmt::format("ROC {} of module {} is cabled twice", roc.roc_in_module, roc.module));
    taken[place] = true;
    const CabledRoc*& first = first_of_module[roc.module];
    if (first == nullptr) first = &roc;
    if (first->detid != roc.detid) {
      refuse(roc, fmt::format("module {} has the detids {} and {}", roc.module, first->detid, roc.detid));
    }
    const std::uint16_t other = module_of_detid.emplace(roc.detid, roc.module).first->second;
    if (other != roc.module)
      refuse(roc, fmt::format("detid {} is both module {} and {}", roc.detid, other, roc.module));
  }
  for (const CabledRoc& roc : rocs) {
    if (!addresses.contains({roc.fed, roc.link, 1})) refuse(roc, "its link has no ROC 1");
  }
}

std::vector<std::uint16_t> Cabling::feds() const {
  std::set<std::uint16_t> ids;
  for (const CabledRoc& roc : rocs) ids.insert(roc.fed);
  return {ids.begin(), ids.end()};
}

std::vector<std::uint16_t> Cabling::fed_groups() const {
  std::vector<std::uint16_t> lowest_of_module(most_modules, daq::fed_id_count);
  for (const CabledRoc& roc : rocs) lowest_of_module[roc.module] = std::min(lowest_of_module[roc.module], roc.fed);
  std::vector<std::uint16_t> groups(daq::fed_id_count);
  std::iota(groups.begin(), groups.end(), 0);
  for (const CabledRoc& roc : rocs) groups[roc.fed] = std::min(groups[roc.fed], lowest_of_module[roc.module]);
  for (std::size_t fed = groups.size() - 1; fed > 0; --fed) groups[fed - 1] = std::min(groups[fed - 1], groups[fed]);
  for (std::uint16_t& group : groups) group = groups[group];
  return groups;
}

Table Cabling::to_table() const {
  std::vector<CabledRoc> sorted = rocs;
  std::ranges::sort(sorted, {}, address);
  Table table;
  for_each_cabling_column([&](const char* name, auto member, auto stored) {
    table.add(name, members_of<decltype(stored)>(sorted, member));
  });
  if (date != 0) table.add_scalar("date", date, "YYYYMMDD");
  return table;
}

Cabling Cabling::from_table(const Table& table) {
  Cabling cabling{std::vector<CabledRoc>(table.get<std::uint16_t>("fed").size())};
  for_each_cabling_column([&](const char* name, auto member, auto stored) {
    set_members(std::span(cabling.rocs), member, table.get<decltype(stored)>(name, cabling.rocs.size()));
  });
  if (table.has("date")) cabling.date = table.scalar<std::int32_t>("date");
  cabling.validate();
  return cabling;
}

void BadRocs::flag_in(Cabling& cabling) const {
  std::unordered_map<std::uint32_t, unsigned> by_detid;
  for (std::size_t i = 0; i < detids.size(); ++i) by_detid[detids[i]] |= rocs[i];
  for (CabledRoc& roc : cabling.rocs) {
    const auto found = by_detid.find(roc.detid);
    roc.bad = roc.bad || (found != by_detid.end() && (found->second >> roc.roc_in_module & 1U) != 0);
  }
}

Table BadRocs::to_table() const {
  Table table;
  table.add("detid", detids);
  table.add("rocs", rocs);
  return table;
}

BadRocs BadRocs::from_table(const Table& table) {
  const auto detids = table.copy<std::uint32_t>("detid");
  return {detids, table.copy<std::uint16_t>("rocs", detids.size())};
}

const Layout& Gains::layout() const { return std::ssize(gain_codes) == gain_cells(phase0) ? phase0 : phase1; }

void Gains::set_form(GainForm form) {
  // CMSSW's VCAL-to-electron constants.
  if (layout().phase == Phase::zero) {
    scale.layer1_factor = scale.factor = phase0_factor;
    scale.layer1_offset = scale.offset = -414;
    return;
  }
  const bool run2 = form == GainForm::run2;
  scale.layer1_factor = run2 ? 50 : 1;
  scale.layer1_offset = run2 ? -670 : 0;
  scale.factor = run2 ? run2_factor : 1;
  scale.offset = run2 ? -60 : 0;
}

std::pair<std::uint8_t, std::uint8_t> Gains::median_codes() const {
  const auto median = [&](const std::vector<std::uint8_t>& codes) {
    std::vector<std::uint8_t> alive;
    for (std::size_t cell = 0; cell < codes.size(); ++cell) {
      if (pedestal_codes[cell] < noisy_code) alive.push_back(codes[cell]);
    }
    if (alive.empty()) throw InputError("every cell is dead or noisy");
    std::ranges::nth_element(alive, alive.begin() + std::ssize(alive) / 2);
    return alive[alive.size() / 2];
  };
  return {median(gain_codes), median(pedestal_codes)};
}

void Gains::check_plausible(GainForm in_form) const {
  // CMS has about 150 electrons per ADC count.
  constexpr float least_electrons = 15;
  constexpr float most_electrons = 2000;
  constexpr float most_pedestal = 255;
  const auto [gain_code, pedestal_code] = median_codes();
  const float gain = static_cast<float>(gain_code) * scale.gain_step + scale.min_gain;
  const float pedestal = static_cast<float>(pedestal_code) * scale.pedestal_step + scale.min_pedestal;
  const bool run2 = in_form == GainForm::run2;
  const float electrons = gain * (run2 ? run2_factor : 1);
  if (electrons < least_electrons || electrons > most_electrons) {
    const bool is_other_form = gain > 0 && run2 == (electrons > most_electrons);
    throw InputError(fmt::format(
        "in the Run {} form the median gain of {:.4g} is {:.4g} electrons per ADC count, not {} to {}: {}",
        run2 ? 2 : 3, gain, electrons, least_electrons, most_electrons,
        is_other_form ? fmt::format("these are likely Run {} gains", run2 ? 3 : 2) : "the scale is likely damaged"));
  }
  if (std::abs(pedestal) > most_pedestal)
    throw InputError(fmt::format("the median pedestal is {:.4g} counts, which is beyond the ADC's range", pedestal));
}

void Gains::validate() const {
  const int cells = gain_cells(layout());
  if (std::ssize(gain_codes) != cells || std::ssize(pedestal_codes) != cells) {
    throw InputError(fmt::format("the gain table needs {} cells: two for each column of each module", cells));
  }
  if (std::ranges::any_of(modules_by_pixel, [&](int module) { return module >= layout().modules(); }))
    throw InputError(fmt::format("it has pedestals for a module beyond the {} of the detector", layout().modules()));
  constexpr float largest = 1e6F;  // Keeps every product finite.
  for (const ScaleField& field : scale_fields) {
    const float value = scale.*field.value;
    if (std::isnan(value) || std::abs(value) > largest) {
      throw InputError(fmt::format("{} is {}, outside -{} to {}", field.name, value, largest, largest));
    }
  }
}

Table Gains::to_table() const {
  Table table;
  table.add("gain_code", gain_codes);
  table.add("pedestal_code", pedestal_codes);
  for (const ScaleField& field : scale_fields) table.add_scalar(field.name, scale.*field.value, field.unit);
  if (!builtin_modules.empty()) table.add("builtin", builtin_modules);
  if (!modules_by_pixel.empty()) {
    table.add("module", modules_by_pixel);
    table.add("pixel_pedestal_code", pixel_pedestal_codes);
  }
  return table;
}

Gains Gains::from_table(const Table& table) {
  Gains gains{table.copy<std::uint8_t>("gain_code"), table.copy<std::uint8_t>("pedestal_code"), {}};
  if (table.has("builtin")) gains.builtin_modules = table.copy<std::uint16_t>("builtin");
  if (table.has("module")) {
    gains.modules_by_pixel = table.copy<std::uint16_t>("module");
    gains.pixel_pedestal_codes =
        table.copy<std::uint8_t>("pixel_pedestal_code", gains.modules_by_pixel.size() * module_pixels);
  }
  for (const ScaleField& field : scale_fields) gains.scale.*field.value = table.scalar<float>(field.name);
  gains.validate();
  return gains;
}

Table StatedGainForm::to_table() const {
  Table table;
  table.add_scalar("run", static_cast<std::int32_t>(form));
  return table;
}

StatedGainForm StatedGainForm::from_table(const Table& table) {
  const auto run = table.scalar<std::int32_t>("run");
  if (run != 2 && run != 3) throw InputError(fmt::format("run is {}, not 2 or 3", run));
  return {static_cast<GainForm>(run)};
}

Table Thresholds::to_table() const {
  Table table;
  table.add_scalar("layer1", layer1, "electrons");
  table.add_scalar("other", other, "electrons");
  return table;
}

Thresholds Thresholds::from_table(const Table& table) {
  return {table.scalar<std::uint32_t>("layer1"), table.scalar<std::uint32_t>("other")};
}

ChargeCuts::ChargeCuts(const Clustering& clustering)
    : pixel_(layout_of(clustering.phase).least_pixel_electrons),
      layer1_end_(layer1_end(layout_of(clustering.phase))),
      layer1_(static_cast<std::int32_t>(std::max<std::uint32_t>(clustering.thresholds.layer1, pixel_))),
      other_(static_cast<std::int32_t>(std::max<std::uint32_t>(clustering.thresholds.other, pixel_))) {}

}  // namespace fedreco::pixel
