#pragma once

// The dimensions of CMS's two pixel detectors, and the key: one integer that identifies a pixel.

#include <array>
#include <cstdint>

namespace fedreco::pixel {

inline constexpr int roc_rows = 80;
inline constexpr int roc_columns = 52;
// The size of a full module. Phase 0 also has smaller ones.
inline constexpr int module_rocs = 16;
inline constexpr int module_rows = 160;
inline constexpr int module_columns = 416;
inline constexpr int ladder_modules = 8;

/// Phase 0 took data until 2016, and Phase 1 from 2017 on.
enum class Phase : std::uint8_t { zero, one };

inline constexpr int most_layers = 10;

/// What the kernels need to know of a detector. Its layers are the barrel, the disks at +z, and the disks at -z.
struct Layout {
  Phase phase;
  int barrel_layers;
  int disks;  ///< On each side.
  /// The first module of each layer. The rest of the array holds the number of modules.
  std::array<int, most_layers + 1> first_modules;
  int fed_links;
  int link_rocs;
  int least_pixel_electrons;  ///< A digi with less charge is in no cluster.

  [[nodiscard]] constexpr int layers() const { return barrel_layers + 2 * disks; }
  [[nodiscard]] constexpr int modules() const { return first_modules[most_layers]; }
  [[nodiscard]] constexpr int modules_in(int layer) const { return first_modules[layer + 1] - first_modules[layer]; }
  [[nodiscard]] constexpr int layer_of(int module) const {
    int layer = 0;
    while (module >= first_modules[layer + 1]) ++layer;
    return layer;
  }
  [[nodiscard]] constexpr const char* name() const { return phase == Phase::zero ? "Phase-0" : "Phase-1"; }
};

inline constexpr Layout phase0{.phase = Phase::zero,
                               .barrel_layers = 3,
                               .disks = 2,
                               .first_modules = {0, 160, 416, 768, 936, 1104, 1272, 1440, 1440, 1440, 1440},
                               .fed_links = 36,
                               .link_rocs = 24,
                               .least_pixel_electrons = 1000};
inline constexpr Layout phase1{.phase = Phase::one,
                               .barrel_layers = 4,
                               .disks = 3,
                               .first_modules = {0, 96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, 1856},
                               .fed_links = 48,
                               .link_rocs = 8,
                               .least_pixel_electrons = 0};

inline const Layout& layout_of(Phase phase) { return phase == Phase::zero ? phase0 : phase1; }

/// The buffers that are indexed by module have this size for either detector.
inline constexpr int most_modules = phase1.modules();

struct DetId {
  std::uint32_t value;

  [[nodiscard]] constexpr bool is_barrel() const { return value >> 25U == 0b1001U; }
  [[nodiscard]] constexpr bool is_endcap() const { return value >> 25U == 0b1010U; }
  /// The ids of Phase 1. All arguments count from 1. Positions 1 to 4 and side 1 are at -z.
  static constexpr DetId barrel(std::uint32_t layer, std::uint32_t ladder, std::uint32_t position) {
    return {0b1001U << 25U | layer << 20U | ladder << 12U | position << 2U};
  }
  static constexpr DetId endcap(std::uint32_t side, std::uint32_t disk, std::uint32_t blade, std::uint32_t panel) {
    return {0b1010U << 25U | side << 23U | disk << 18U | blade << 12U | panel << 10U | 1U << 2U};
  }
};

// A key holds module, column and row. Keys sort in the order of the output, and the keys of neighbouring pixels differ
// by constants. In the templates, Int is std::int32_t or a SIMD vector of them.
inline constexpr int key_column_step = 1 << 8;
inline constexpr int key_module_step = 1 << 17;

template <class Int>
constexpr Int make_key(Int module, Int row, Int col) {
  return module << 17 | col << 8 | row;
}
template <class Int>
constexpr Int module_of(Int key) {
  return key >> 17;
}
template <class Int>
constexpr Int col_of(Int key) {
  return key >> 8 & 0x1FF;
}
template <class Int>
constexpr Int row_of(Int key) {
  return key & 0xFF;
}

/// The keys of the innermost layer are those below this one.
constexpr std::int32_t layer1_end(const Layout& layout) { return layout.first_modules[1] * key_module_step; }

// A signal holds a digi's ADC count and its electrons.
template <class Int>
constexpr Int make_signal(Int adc, Int electrons) {
  return adc << 16 | electrons;
}
constexpr std::int32_t adc_of(std::int32_t signal) { return signal >> 16; }
template <class Int>
constexpr Int electrons_of(Int signal) {
  return signal & 0xFFFF;
}

struct Digi {
  std::int32_t key;
  std::int32_t signal;
};

/// A digi as one number that sorts by key.
constexpr std::uint64_t sortable(Digi digi) {
  return static_cast<std::uint64_t>(digi.key) << 32U | static_cast<std::uint32_t>(digi.signal);
}
constexpr Digi digi_of(std::uint64_t number) {
  return {static_cast<std::int32_t>(number >> 32U), static_cast<std::int32_t>(number)};
}

}  // namespace fedreco::pixel
