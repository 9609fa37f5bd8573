#pragma once

// The conditions and the job's keys, in the form in which kernels read them.

#include "tracking/batch.hpp"
#include "tracking/conditions.hpp"
#include "tracking/config.hpp"

namespace fedreco::tracking {

/// A sensor's local x and y, in global coordinates.
template <class Float>
struct SensorAxes {
  std::array<Float, 3> x;
  std::array<Float, 3> y;
  std::array<Float, 2> unused;
};

/// A Module in the layout that gather_records can load.
template <class Float>
struct ModuleFrame {
  SensorAxes<Float> axes;
  std::array<Float, 3> centre;
  Float depth_ratio;  ///< The sensor's thickness divided by the local z of the global origin.
  std::array<Float, 2> origin;
  std::array<Float, 2> shift;
  std::array<Float, 6> errors;
  std::array<Float, 2> rocs;  ///< The size of the sensor along x and y, in ROCs.
};

using FrameValues = ValuesOf<ModuleFrame, float>;

/// The cuts on the doublets of one pair of layers.
struct alignas(16) PairCuts {
  enum class Shape : std::uint8_t { barrel_to_barrel, barrel_to_disk, untested };
  LayerPair layers;
  Shape shape;
  int max_dphi;
  float min_z;
  float max_z;
  float max_dr;
  float max_z0;
  float min_diameter2;  ///< The squared diameter of a track's circle at the minimum pT.
  float min_size;
  float size_tolerance;
};

/// The cuts of up to four pairs of layers, ordered by layer.
struct PairList {
  int size = 0;
  std::array<PairCuts, 4> pairs{};

  [[nodiscard]] constexpr const PairCuts* begin() const { return pairs.data(); }
  [[nodiscard]] constexpr const PairCuts* end() const { return pairs.data() + size; }
};

/// The cuts for the links whose middle hit is in one layer.
struct MiddleLayer {
  PairList inward;
  PairList outward;
  float max_kink2 = 0;  ///< See is_straight.

  [[nodiscard]] constexpr bool has_links() const { return inward.size > 0 && outward.size > 0; }
};

struct Setup {
  pixel::Layout layout;
  Config config;  ///< With the values for this detector.
  float gev_per_cm;
  std::array<MiddleLayer, layer_count> layers{};
  std::array<std::array<std::uint8_t, layer_count>, layer_count> pair_index{};  ///< By inner, then outer layer.
};

// Both functions need valid conditions.
Setup make_setup(const pixel::Layout& layout, const Field& field, const Config& given);
std::vector<FrameValues> make_frames(const Geometry& geometry);

}  // namespace fedreco::tracking
