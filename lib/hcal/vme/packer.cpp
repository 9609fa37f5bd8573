#include "hcal/vme/packer.hpp"

#include <algorithm>

#include "daq/detectors.hpp"
#include "hcal/vme/htr_format.hpp"

namespace fedreco::hcal {
namespace {

bool is_trigger(const ChannelData& data) { return data.flavour == Flavour::trigger; }

void append_channel(const ChannelData& data, int version, HalfWords& words) {
  if (version == 6 && !is_trigger(data)) {
    ChannelData from_zero = data;
    --from_zero.fibre;
    from_zero.is_marked = false;
    from_zero.append_to(words);
    return;
  }
  const int address = (data.fibre - (is_trigger(data) ? 0 : 1)) << 13 | data.channel << 11;
  // Format 5 has no header for the error bits, so they show in the samples.
  const int flags = (data.error_bits & ChannelWords::link_error) != 0 ? 3 << 9 : 1 << 9;
  const int capid_step = (data.error_bits & ChannelWords::capid_error) != 0 ? 0 : 1;
  for (int i = 0; i < std::ssize(data.adcs); ++i) {
    const int rest =
        is_trigger(data) ? (i == data.soi ? 1 << 9 : 0) : flags | (data.first_capid + capid_step * i) % 4 << 7;
    words.push_back(static_cast<std::uint16_t>(address | rest | data.adcs[i]));
  }
}

HalfWords htr_block(const HtrData& htr, int dcc, const daq::EventHeader& event) {
  HalfWords triggers;
  HalfWords precision;
  std::array<int, htr_extra_words> extra{};
  int samples = 0;
  for (const ChannelData& data : htr.channels) {
    append_channel(data, htr.version, is_trigger(data) ? triggers : precision);
    if (!is_trigger(data)) samples = static_cast<int>(data.adcs.size());
    const int index = VmeAddress{dcc, htr.spigot, data.fibre, data.channel, is_trigger(data)}.number();
    if (data.is_marked) extra.at(index / 8) |= 1 << ((is_trigger(data) ? 8 : 0) + index % 8);
  }

  HalfWords words;
  const auto add = [&](auto... values) { (words.push_back(static_cast<std::uint16_t>(values)), ...); };
  const int crate = dcc / 2;
  const int slot = 2 + htr.spigot / 2 + 11 * (dcc % 2);
  const bool is_unsuppressed = std::ranges::any_of(htr.channels, &ChannelData::is_marked);
  add(event.event & 0xFFU, event.event >> 8U, 0x8000,
      (event.orbit & 31) << 11 | crate << 6 | slot << 1 | (htr.spigot + 1) % 2,
      htr.version << 12 | std::max(event.bx, 0), triggers.size() << 8U | static_cast<std::size_t>(htr.presamples) << 3U,
      is_unsuppressed ? 0x8000 : 0, htr.firmware_flavour << 8);
  words.insert(words.end(), triggers.begin(), triggers.end());
  words.insert(words.end(), precision.begin(), precision.end());
  if (words.size() % 2 != 0) add(htr_filler);
  for (const int word : extra) add(word);
  const std::size_t size = words.size() + htr_trailer_words;
  // The rule of the board's CRC is not known. CMSSW's simulation writes the size there.
  add(static_cast<std::size_t>(samples) << 11U | precision.size(), size, size / 2, (event.event & 0xFFU) << 8U);
  return words;
}

}  // namespace

daq::RawFragment pack_vme(int fed, const daq::EventHeader& event, std::span<const HtrData> htrs) {
  constexpr std::uint32_t fed_header_units = 2;
  constexpr std::uint32_t hardware_version = 2;
  constexpr std::uint32_t good_spigot = 0xF000;
  std::vector<std::uint32_t> units(dcc_header_units);
  const auto orbit = static_cast<std::uint32_t>(std::max<std::int64_t>(event.orbit, 0));
  units[2] = orbit << 4U;
  units[3] = orbit >> 28U;
  units[4] = hardware_version;
  for (const HtrData& htr : htrs) {
    const HalfWords block = htr_block(htr, (fed - static_cast<int>(daq::first_vme_hcal_fed)) & 31, event);
    units[4] |= 1U << (14 + htr.spigot);
    units.at(first_spigot_unit + htr.spigot) = good_spigot | static_cast<std::uint32_t>(block.size() / 2);
    for (std::size_t i = 0; i < block.size(); i += 2) units.push_back(block[i] | std::uint32_t{block[i + 1]} << 16U);
  }
  return daq::make_fragment(static_cast<std::uint16_t>(fed), event, std::span(units).subspan(fed_header_units),
                            /*has_more_headers=*/true);
}

}  // namespace fedreco::hcal
