#pragma once

// The keys of the job file's [tracking] tables, with CMSSW's defaults. Units are cm and GeV; docs/tracking.md has the
// formulas.

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/keys.hpp"
#include "tracking/layers.hpp"

namespace fedreco::tracking {

struct HitConfig {
  float edge_error_x = 0.0050F;
  float edge_error_y = 0.0085F;
};

struct DoubletConfig {
  template <class T>
  using ByPair = std::array<T, phase1_pairs.size()>;
  ByPair<int> max_dphi{522, 730, 730, 522, 626, 626, 522, 522, 626, 626, 626, 522, 522, 522, 522, 522, 522, 522, 522};
  ByPair<float> min_z{-20, 0, -30, -22, 10, -30, -70, -70, -22, 15, -30, -70, -70, -20, -22, 0, -30, -70, -70};
  ByPair<float> max_z{20, 30, 0, 22, 30, -10, 70, 70, 22, 30, -15, 70, 70, 20, 22, 30, 0, 70, 70};
  ByPair<float> max_dr{20, 9, 9, 20, 7, 7, 5, 5, 20, 6, 6, 5, 5, 20, 20, 9, 9, 9, 9};
  ByPair<int> starts_chain{1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1};
  float max_z0 = 12;
  float min_pt = 0.5F;
  bool cluster_cut = true;
  bool ideal_conditions = true;
  // Cluster sizes are in eighths of a pixel. The arrays are indexed by the inner hit's layer.
  std::array<int, 3> max_size_change{28, 20, 20};
  std::array<int, 3> min_size_to_disk{36, 28, 0};
  int max_size_error = 20;
};

struct LinkConfig {
  float min_pt = 0.9F;
  float max_theta_barrel = 0.002F;
  float max_theta_forward = 0.003F;
  float max_dca_layer0 = 0.15F;
  float max_dca = 0.25F;
  float max_curvature = 0.03284072F;
  float fishbone_cos2 = 0.99999F;
};

struct FitConfig {
  float radiation_lengths_per_cm = 0.00375F;
  float scattering_factor = 0.7F;
  float max_scattering_pt = 20;
};

struct QualityConfig {
  int min_hits = 3;
  float chi2_scale = 30;
  std::array<float, 4> chi2_coefficients{0.68177776F, 0.74609577F, -0.08035491F, 0.00315399F};
  float chi2_max_pt = 10;
  float max_zip = 12;
  float triplet_max_tip = 0.3F;
  float triplet_min_pt = 0.5F;
  float max_tip = 0.5F;
  float min_pt = 0.3F;
};

struct VertexConfig {
  int min_hits = 4;
  float min_pt = 0.5F;
  float max_distance = 0.07F;
  float max_distance_chi2 = 9;
  float max_seed_error = 0.01F;
  int min_density = 2;
  float first_fit_chi2 = 50;
  float final_fit_chi2 = 5000;
  int split_min_ndof = 4;
  float split_chi2_ndof = 9;
  int split_iterations = 20;
  float split_separation_chi2 = 4;
};

/// The keys that have another value for the Phase-0 detector. Nearly all its tracks have three hits, and its luminous
/// region was longer. These defaults are ours.
struct Phase0Config {
  template <class T>
  using ByPair = std::array<T, phase0_pairs.size()>;
  ByPair<int> max_dphi{522, 522, 730, 730, 800, 800, 522, 522};
  ByPair<float> min_z{-30, -30, 0, -30, 10, -30, -70, -70};
  ByPair<float> max_z{30, 30, 30, 0, 30, -10, 70, 70};
  ByPair<float> max_dr{20, 20, 9, 9, 9, 9, 6, 6};
  ByPair<int> starts_chain{1, 0, 1, 1, 0, 0, 0, 0};
  float max_z0 = 20;
  bool cluster_cut = false;
  float max_theta_barrel = 0.004F;
  float max_theta_forward = 0.004F;
  float max_zip = 20;
  int vertex_min_hits = 3;
  float max_seed_error = 0.03F;
};

struct Config {
  /// The work limits per event (see work_limit.hpp). max_tests bounds the time, and max_links_per_hit the memory.
  std::uint64_t max_tests = 20'000'000'000;
  std::uint32_t max_links_per_hit = 64;
  HitConfig hits;
  DoubletConfig doublets;
  LinkConfig links;
  FitConfig fit;
  QualityConfig quality;
  VertexConfig vertices;
  Phase0Config phase0;

  /// A copy in which each key of `phase0` replaces the key with the same name.
  [[nodiscard]] Config for_phase0() const {
    Config own = *this;
    std::ranges::copy(phase0.max_dphi, own.doublets.max_dphi.begin());
    std::ranges::copy(phase0.min_z, own.doublets.min_z.begin());
    std::ranges::copy(phase0.max_z, own.doublets.max_z.begin());
    std::ranges::copy(phase0.max_dr, own.doublets.max_dr.begin());
    std::ranges::copy(phase0.starts_chain, own.doublets.starts_chain.begin());
    own.doublets.max_z0 = phase0.max_z0;
    own.doublets.cluster_cut = phase0.cluster_cut;
    own.links.max_theta_barrel = phase0.max_theta_barrel;
    own.links.max_theta_forward = phase0.max_theta_forward;
    own.quality.max_zip = phase0.max_zip;
    own.vertices.min_hits = phase0.vertex_min_hits;
    own.vertices.max_seed_error = phase0.max_seed_error;
    return own;
  }

  template <class Self, class Visit>
  static void for_each_key(Self& config, Visit visit) {
    constexpr float huge = 1e9F;
    visit("tracking.max_tests", within(config.max_tests, 0, 1'000'000'000'000'000));
    visit("tracking.max_links_per_hit", within(config.max_links_per_hit, 0, 100'000));

    visit("tracking.hits.edge_error_x", within(config.hits.edge_error_x, 1e-5F, 1));
    visit("tracking.hits.edge_error_y", within(config.hits.edge_error_y, 1e-5F, 1));

    auto& doublets = config.doublets;
    visit("tracking.doublets.max_dphi", each_within(doublets.max_dphi, 0, 4096));
    visit("tracking.doublets.min_z", each_within(doublets.min_z, -1000, 1000));
    visit("tracking.doublets.max_z", each_within(doublets.max_z, -1000, 1000));
    visit("tracking.doublets.max_dr", each_within(doublets.max_dr, 0, 1000));
    visit("tracking.doublets.starts_chain", each_within(doublets.starts_chain, 0, 1));
    visit("tracking.doublets.max_z0", within(doublets.max_z0, 1e-4F, 1000));
    visit("tracking.doublets.min_pt", within(doublets.min_pt, 0, 1000));
    visit("tracking.doublets.cluster_cut", doublets.cluster_cut);
    visit("tracking.doublets.ideal_conditions", doublets.ideal_conditions);
    visit("tracking.doublets.max_size_change", each_within(doublets.max_size_change, 0, 1023));
    visit("tracking.doublets.min_size_to_disk", each_within(doublets.min_size_to_disk, 0, 1023));
    visit("tracking.doublets.max_size_error", within(doublets.max_size_error, 0, 1023));

    auto& links = config.links;
    visit("tracking.links.min_pt", within(links.min_pt, 1e-4F, 1000));
    visit("tracking.links.max_theta_barrel", within(links.max_theta_barrel, 0, 1));
    visit("tracking.links.max_theta_forward", within(links.max_theta_forward, 0, 1));
    visit("tracking.links.max_dca_layer0", within(links.max_dca_layer0, 0, 10));
    visit("tracking.links.max_dca", within(links.max_dca, 0, 10));
    visit("tracking.links.max_curvature", within(links.max_curvature, 0, 1));
    visit("tracking.links.fishbone_cos2", within(links.fishbone_cos2, 0, 2));

    visit("tracking.fit.radiation_lengths_per_cm", within(config.fit.radiation_lengths_per_cm, 0, 1));
    visit("tracking.fit.scattering_factor", within(config.fit.scattering_factor, 0, 100));
    visit("tracking.fit.max_scattering_pt", within(config.fit.max_scattering_pt, 1e-4F, huge));

    auto& quality = config.quality;
    visit("tracking.quality.min_hits", within(quality.min_hits, 3, 5));
    visit("tracking.quality.chi2_scale", within(quality.chi2_scale, 0, huge));
    visit("tracking.quality.chi2_coefficients", each_within(quality.chi2_coefficients, -huge, huge));
    visit("tracking.quality.chi2_max_pt", within(quality.chi2_max_pt, 0, 1000));
    visit("tracking.quality.max_zip", within(quality.max_zip, 0, 1000));
    visit("tracking.quality.triplet_max_tip", within(quality.triplet_max_tip, 0, 1000));
    visit("tracking.quality.triplet_min_pt", within(quality.triplet_min_pt, 0, 1000));
    visit("tracking.quality.max_tip", within(quality.max_tip, 0, 1000));
    visit("tracking.quality.min_pt", within(quality.min_pt, 0, 1000));

    auto& vertices = config.vertices;
    visit("tracking.vertices.min_hits", within(vertices.min_hits, 3, 5));
    visit("tracking.vertices.min_pt", within(vertices.min_pt, 0, 1000));
    visit("tracking.vertices.max_distance", within(vertices.max_distance, 0, 1000));
    visit("tracking.vertices.max_distance_chi2", within(vertices.max_distance_chi2, 0, huge));
    visit("tracking.vertices.max_seed_error", within(vertices.max_seed_error, 0, 1000));
    visit("tracking.vertices.min_density", within(vertices.min_density, 0, 1000));
    visit("tracking.vertices.first_fit_chi2", within(vertices.first_fit_chi2, 0, huge));
    visit("tracking.vertices.final_fit_chi2", within(vertices.final_fit_chi2, 0, huge));
    visit("tracking.vertices.split_min_ndof", within(vertices.split_min_ndof, 1, 1'000'000));
    visit("tracking.vertices.split_chi2_ndof", within(vertices.split_chi2_ndof, 0, huge));
    visit("tracking.vertices.split_iterations", within(vertices.split_iterations, 1, 100));
    visit("tracking.vertices.split_separation_chi2", within(vertices.split_separation_chi2, 0, huge));

    auto& phase0 = config.phase0;
    visit("tracking.phase0.doublets.max_dphi", each_within(phase0.max_dphi, 0, 4096));
    visit("tracking.phase0.doublets.min_z", each_within(phase0.min_z, -1000, 1000));
    visit("tracking.phase0.doublets.max_z", each_within(phase0.max_z, -1000, 1000));
    visit("tracking.phase0.doublets.max_dr", each_within(phase0.max_dr, 0, 1000));
    visit("tracking.phase0.doublets.starts_chain", each_within(phase0.starts_chain, 0, 1));
    visit("tracking.phase0.doublets.max_z0", within(phase0.max_z0, 1e-4F, 1000));
    visit("tracking.phase0.doublets.cluster_cut", phase0.cluster_cut);
    visit("tracking.phase0.links.max_theta_barrel", within(phase0.max_theta_barrel, 0, 1));
    visit("tracking.phase0.links.max_theta_forward", within(phase0.max_theta_forward, 0, 1));
    visit("tracking.phase0.quality.max_zip", within(phase0.max_zip, 0, 1000));
    visit("tracking.phase0.vertices.min_hits", within(phase0.vertex_min_hits, 3, 5));
    visit("tracking.phase0.vertices.max_seed_error", within(phase0.max_seed_error, 0, 1000));
  }
};

}  // namespace fedreco::tracking
