#include "hcal/detid_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "hcal/ids.hpp"

namespace fedreco::hcal {
namespace {

using Id = std::optional<int>;

/// The position of the name in the list, counted from 1. Returns 0 if the list does not have the name.
int number_of(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

bool within(int value, int least, int most) { return value >= least && value <= most; }
Id only_if(bool is_valid, int id) { return is_valid ? Id(id) : std::nullopt; }

Id auxiliary_id(std::string_view name, int ieta, int iphi, int third) {
  const int ring = std::abs(ieta);
  const int side = ieta > 0 ? 1 : 0;
  const bool is_place = within(ring, 1, 31) && within(iphi, 1, 72);
  if (name == "hox") return only_if(is_place && ring < 16, 0x4E240000 | side << 11 | ring << 7 | iphi);
  if (const int kind = number_of(name, {"hbx", "hex"}))
    return only_if(is_place, (0x4E2A0000 + (kind << 17)) | side << 12 | ring << 7 | iphi);
  if (name == "umnqie") return only_if(within(ieta, 0, 255), 0x4E260000 | ieta);
  if (name == "lasmon" || name == "crf") {
    return only_if(within(ieta, 0, 63) && within(iphi, 0, 31) && within(third, 0, 31),
                   (name == "crf" ? 0x4E280000 : 0x4E2A0000) | ieta << 10 | iphi << 5 | third);
  }
  // Old tables add the side to a calibration box's name, and have no third column.
  const bool has_side = name.size() == 9 && (name.back() == 'p' || name.back() == 'm');
  if (const int part =
          number_of(has_side ? name.substr(0, 8) : name, {"calib_hb", "calib_he", "calib_ho", "calib_hf"})) {
    return only_if(within(ieta, -2, 5) || has_side,
                   0x4E220000 | part << 14 | ((ieta + 2) & 7) << 11 | (iphi & 0x7F) << 4 | (third & 15));
  }
  // ZDC ids as of 2025, in which the RPD counts its channels from 0.
  if (const int section = number_of(name, {"zdc_em", "zdc_had", "zdc_lum"}))
    return only_if(within(iphi, 0, 15), 0x54000100 | side << 6 | section << 4 | iphi);
  return only_if(name == "zdc_rpd" && within(iphi, 1, 16), 0x54000180 | side << 6 | (iphi - 1));
}

Id find_id(std::string_view name, int ieta, int iphi, int depth) {
  if (name == "na" || name == "nt") return 0;
  const int ring = std::abs(ieta);
  const bool is_place = within(ring, 1, 63) && within(iphi, 1, 72);
  if (const int part = number_of(name, {"hb", "he", "ho", "hf"})) {
    return only_if(is_place && ring <= 41 && within(depth, 1, 15),
                   static_cast<int>(CellId{static_cast<Subdetector>(part), ieta, iphi, depth}.raw()));
  }
  if (name == "ht") {
    const int version = std::max(depth, 0) / 10;
    const int layer = std::max(depth, 0) % 10;
    return only_if(ring <= 63 && within(iphi, 0, 127) && version < 8 && layer < 8,
                   0x4A000000 | version << 17 | layer << 14 | (ieta > 0 ? 1 << 13 : 0) | ring << 7 | iphi);
  }
  return auxiliary_id(name, ieta, iphi, depth);
}

}  // namespace

std::uint32_t detid_of(std::string_view subdetector, int ieta, int iphi, int depth) {
  const Id id = find_id(lower_case(subdetector), ieta, iphi, depth);
  if (!id)
    throw InputError(
        fmt::format("there is no channel ({}, {}, {}) of {:?}", ieta, iphi, depth, subdetector.substr(0, 40)));
  return static_cast<std::uint32_t>(*id);
}

}  // namespace fedreco::hcal
