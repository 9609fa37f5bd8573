#include "tracking/setup.hpp"

#include <algorithm>

#include "pixel/modules.hpp"

namespace fedreco::tracking {
namespace {

PairCuts cuts_of(const pixel::Layout& layout, int pair, const DoubletConfig& config, const Field& field) {
  using Shape = PairCuts::Shape;
  const LayerPair layers = layer_pairs(layout.phase)[pair];
  // 87.78 cm is CMSSW's radius of a 1 GeV track in the nominal field.
  const float diameter = 2 * config.min_pt * 87.78F * static_cast<float>(Field{}.tesla / field.tesla);
  PairCuts cuts{layers,
                Shape::untested,
                config.max_dphi.at(pair),
                config.min_z.at(pair),
                config.max_z.at(pair),
                config.max_dr.at(pair),
                config.max_z0,
                diameter * diameter,
                0,
                0};
  if (layers.inner >= layout.barrel_layers || !config.cluster_cut) return cuts;
  if (layers.outer < layout.barrel_layers) {
    cuts.shape = Shape::barrel_to_barrel;
    cuts.size_tolerance = static_cast<float>(config.max_size_change.at(layers.inner));
  } else {
    cuts.shape = Shape::barrel_to_disk;
    cuts.min_size = static_cast<float>(config.min_size_to_disk.at(layers.inner));
    // The limit applies to the predicted size rounded to a whole number, which adds 0.5.
    cuts.size_tolerance = static_cast<float>(config.max_size_error) + 0.5F;
  }
  return cuts;
}

FrameValues frame_of(const Module& module, pixel::ModuleSize size) {
  const std::array<float, 9>& rotation = module.rotation;
  const std::array<float, 3> origin = module.origin();
  return std::bit_cast<FrameValues>(
      ModuleFrame<float>{{{rotation[0], rotation[3], rotation[6]}, {rotation[1], rotation[4], rotation[7]}, {}},
                         module.centre,
                         module.thickness / origin[2],
                         {origin[0], origin[1]},
                         module.shift,
                         module.errors,
                         {static_cast<float>(size.rows), static_cast<float>(size.columns)}});
}

void insert(PairList& list, const PairCuts& cuts) {
  const auto rank = [](const PairCuts& pair) { return pair.layers.inner + pair.layers.outer; };
  int place = list.size++;
  for (; place > 0 && rank(list.pairs.at(place - 1)) > rank(cuts); --place)
    list.pairs.at(place) = list.pairs[place - 1];
  list.pairs.at(place) = cuts;
}

}  // namespace

Setup make_setup(const pixel::Layout& layout, const Field& field, const Config& given) {
  const Config config = layout.phase == pixel::Phase::zero ? given.for_phase0() : given;
  Setup setup{layout, config, static_cast<float>(field.gev_per_cm())};
  for (int pair = 0; pair < std::ssize(layer_pairs(layout.phase)); ++pair) {
    const PairCuts cuts = cuts_of(layout, pair, config.doublets, field);
    const auto [inner, outer] = cuts.layers;
    setup.pair_index.at(inner).at(outer) = static_cast<std::uint8_t>(pair);
    insert(setup.layers.at(outer).inward, cuts);
    // A hit of layer 0 is never the middle hit of a link.
    if (inner > 0) insert(setup.layers.at(inner).outward, cuts);
  }
  for (int layer = 0; layer < layer_count; ++layer) {
    const LinkConfig& links = config.links;
    const float kink = (layer < layout.barrel_layers ? links.max_theta_barrel : links.max_theta_forward) / links.min_pt;
    setup.layers.at(layer).max_kink2 = kink * kink;
  }
  return setup;
}

std::vector<FrameValues> make_frames(const Geometry& geometry) {
  std::vector<FrameValues> frames(geometry.modules.size());
  for (int i = 0; i < std::ssize(frames); ++i) frames[i] = frame_of(geometry.modules[i], size_of(geometry.layout(), i));
  return frames;
}

}  // namespace fedreco::tracking
