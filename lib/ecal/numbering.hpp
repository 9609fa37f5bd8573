#pragma once

// The numbering schemes of the crystals. Kernels can call every function here.

#include <array>
#include <cstdint>

namespace fedreco::ecal {

inline constexpr int barrel_count = 61200;
inline constexpr int endcap_count = 14648;
inline constexpr int crystal_count = barrel_count + endcap_count;
inline constexpr int dcc_count = 54;
inline constexpr int first_fed = 601;
inline constexpr int dcc_towers = 68;
inline constexpr int tower_crystals = 25;
inline constexpr int laser_region_count = 92;

enum class Subdetector : std::uint8_t { barrel, endcap };

/// A dense index is the barrel's hashed index, or the endcaps' plus barrel_count.
constexpr Subdetector subdetector_of(int dense_index) {
  return dense_index < barrel_count ? Subdetector::barrel : Subdetector::endcap;
}

constexpr bool is_barrel_dcc(int dcc) { return dcc >= 10 && dcc <= 45; }
constexpr bool is_plus_barrel_dcc(int dcc) { return dcc >= 28 && dcc <= 45; }
/// The number of a DCC within its endcap, from 1 to 9.
constexpr int endcap_dcc_number(int dcc) { return dcc > 45 ? dcc - 45 : dcc; }

/// The readout address of a crystal. All four numbers count from 1.
struct ElectronicsId {
  int dcc;
  int channel;  ///< The tower.
  int strip;
  int xtal;

  [[nodiscard]] constexpr std::uint32_t packed() const {
    return static_cast<std::uint32_t>(dcc << 13 | channel << 6 | strip << 3 | xtal);
  }
  static constexpr ElectronicsId unpacked(std::uint32_t id) {
    const auto bits = static_cast<int>(id & 0xFFFFFU);
    return {bits >> 13, bits >> 6 & 0x7F, bits >> 3 & 7, bits & 7};
  }

  [[nodiscard]] constexpr bool is_valid() const {
    return dcc >= 1 && dcc <= dcc_count && channel >= 1 && channel <= dcc_towers && strip >= 1 && strip <= 5 &&
           xtal >= 1 && xtal <= 5;
  }
  /// The rank of this address in the order of readout. It is less than `count`.
  [[nodiscard]] constexpr int index() const {
    return ((dcc - 1) * dcc_towers + channel - 1) * tower_crystals + (strip - 1) * 5 + xtal - 1;
  }
  static constexpr int count = dcc_count * dcc_towers * tower_crystals;
};

struct BarrelId {
  int ieta;
  int iphi;

  [[nodiscard]] constexpr int ring() const { return (ieta > 0 ? ieta : -ieta) - 1; }
  [[nodiscard]] constexpr bool is_valid() const {
    return ieta != 0 && ieta >= -85 && ieta <= 85 && iphi >= 1 && iphi <= 360;
  }

  [[nodiscard]] constexpr std::uint32_t raw() const {
    return static_cast<std::uint32_t>(0x32000000 | (ieta > 0 ? 1 << 16 : 0) | (ring() + 1) << 9 | iphi);
  }
  static constexpr BarrelId of_raw(std::uint32_t raw) {
    const auto bits = static_cast<int>(raw & 0x1FFFFU);
    return {(bits >> 16 != 0 ? 1 : -1) * (bits >> 9 & 0x7F), bits & 0x1FF};
  }

  [[nodiscard]] constexpr int hashed() const { return 360 * (85 + (ieta > 0 ? ieta - 1 : ieta)) + iphi - 1; }
  static constexpr BarrelId of_hashed(int index) {
    const int row = index / 360 - 85;
    return {row >= 0 ? row + 1 : row, index % 360 + 1};
  }

  [[nodiscard]] constexpr int supermodule() const { return (iphi - 1) / 20 + (ieta > 0 ? 1 : 19); }
  [[nodiscard]] constexpr int dcc() const { return supermodule() + (ieta > 0 ? 27 : -9); }
  /// The position in phi within the supermodule, from 0 to 19.
  [[nodiscard]] constexpr int across() const { return ieta > 0 ? (iphi - 1) % 20 : 19 - (iphi - 1) % 20; }

  [[nodiscard]] constexpr ElectronicsId electronics() const {
    const int column = ring() / 5;
    const bool is_right = column >= 3 && (column - 3) % 4 < 2;
    const int strip = is_right ? ring() % 5 + 1 : 5 - ring() % 5;
    const int xtal = (strip % 2 == 1) == is_right ? 5 - across() % 5 : across() % 5 + 1;
    return {dcc(), 4 * column + 4 - across() / 5, strip, xtal};
  }

  [[nodiscard]] constexpr int laser_module() const {
    return ring() < 5 ? 1 : 2 * ((ring() / 5 + 3) / 4) + (across() < 10 ? 1 : 0);
  }
  [[nodiscard]] constexpr int laser_region() const { return 2 * (dcc() - 10) + (laser_module() % 2 == 0 ? 2 : 1); }
};

/// The outline of an endcap, which is the same in each quadrant. A row is counted from the rim, from 0 to 49.
namespace outline {

/// The first ix of a row.
constexpr int first(int row) {
  constexpr std::array<std::uint8_t, 10> ends{3, 5, 8, 13, 15, 20, 25, 35, 40, 50};
  constexpr std::array<std::uint8_t, 10> firsts{41, 36, 26, 21, 16, 14, 9, 6, 4, 1};
  int step = 0;
  while (row >= ends[step]) ++step;
  return firsts[step];
}

/// The last ix of a row before the beam pipe, or before the middle of the endcap.
constexpr int last(int row) {
  if (row < 40) return row < 39 ? 50 : 45;
  return row < 44 ? 83 - row : row == 44 ? 40 : 39;
}

constexpr int half_length(int row) { return last(row) - first(row) + 1; }

}  // namespace outline

struct EndcapId {
  int ix;
  int iy;
  int iz;

  /// Counts ix or iy from the nearer edge: 100 becomes 1.
  static constexpr int folded(int place) { return place <= 50 ? place : 101 - place; }

  [[nodiscard]] constexpr bool is_valid() const {
    if (ix < 1 || ix > 100 || iy < 1 || iy > 100 || (iz != 1 && iz != -1)) return false;
    return folded(ix) >= outline::first(folded(iy) - 1) && folded(ix) <= outline::last(folded(iy) - 1);
  }

  [[nodiscard]] constexpr std::uint32_t raw() const {
    return static_cast<std::uint32_t>(0x34000000 | (iz > 0 ? 1 << 14 : 0) | ix << 7 | iy);
  }
  static constexpr EndcapId of_raw(std::uint32_t raw) {
    const auto bits = static_cast<int>(raw & 0x7FFFU);
    return {bits >> 7 & 0x7F, bits & 0x7F, bits >> 14 != 0 ? 1 : -1};
  }

  /// The crystal's rank when all endcap crystals are sorted by iz, iy and ix.
  [[nodiscard]] constexpr int hashed() const {
    int index = iz > 0 ? endcap_count / 2 : 0;
    for (int y = 1; y < iy; ++y) index += 2 * outline::half_length(folded(y) - 1);
    const int row = folded(iy) - 1;
    const int from_rim = folded(ix) - outline::first(row);
    return index + (ix <= 50 ? from_rim : 2 * outline::half_length(row) - 1 - from_rim);
  }

  /// `dcc` is the DCC that reads the crystal, which the EndcapMap gives.
  [[nodiscard]] constexpr int laser_region(int dcc) const {
    const int number = endcap_dcc_number(dcc);
    return number + (number == 9 || (number == 8 && ix > 50) ? 1 : 0) + (iz > 0 ? 72 : 82);
  }
};

/// Returns -1 if no crystal has that raw id.
constexpr int dense_index_of(std::uint32_t raw) {
  if (const BarrelId id = BarrelId::of_raw(raw); id.is_valid() && id.raw() == raw) return id.hashed();
  if (const EndcapId id = EndcapId::of_raw(raw); id.is_valid() && id.raw() == raw) return barrel_count + id.hashed();
  return -1;
}

}  // namespace fedreco::ecal
