#include <complex>

#include "sim/pixel_geometry.hpp"
#include "sim/simulator.hpp"
#include "support/schedules.hpp"
#include "tracking/constants.hpp"
#include "tracking/position.hpp"
#include "tracking/results.hpp"

namespace fedreco::tracking {
namespace {

using HitList = std::array<std::int32_t, 5>;

constexpr std::array radii{2.9, 6.8, 10.9, 16.0};

HitRow hit_at(int module, std::complex<double> xy, double z) {
  const std::complex<float> place(xy);
  return {.module = static_cast<std::uint16_t>(module),
          .x = place.real(),
          .y = place.imag(),
          .z = static_cast<float>(z),
          .iphi = static_cast<std::int16_t>(coarse_azimuth(place.real(), place.imag()))};
}

/// A helix from the beam line.
struct Particle {
  double signed_pt = 2;
  double phi = 0;
  double cot_theta = 0.5;
  double z = 1;

  [[nodiscard]] HitRow at_radius(int module, double radius) const {
    const double diameter = 2 * signed_pt / Field{}.gev_per_cm();
    const double half_turn = std::asin(radius / diameter);
    return hit_at(module, std::polar(radius, phi - half_turn), z + cot_theta * diameter * half_turn);
  }

  void cross(std::initializer_list<int> layers, Event& event) const {
    for (const int layer : layers)
      event.hits.push_back(at_radius(pixel::phase1.first_modules.at(layer), radii.at(layer)));
    std::ranges::stable_sort(event.hits, {}, &HitRow::module);
  }
};

Event event_of(const Particle& particle, std::initializer_list<int> layers = {0, 1, 2, 3}) {
  Event event;
  particle.cross(layers, event);
  return event;
}

/// Particles so close that every choice of their hits is a track.
Event jet_of(int particles) {
  Event event;
  for (int i = 0; i < particles; ++i) Particle{.phi = 1e-6 * i}.cross({0, 1, 2, 3}, event);
  return event;
}

Fragments simulated(double pileup, int index) {
  return sim::Simulator({.pileup = pileup, .with_calorimeters = false}).event(index).raw.fragments;
}

class Tracking : public ScheduleTest {
 protected:
  static Event found_in(const Event& event, const Config& config = {}) {
    return from_hits({event}, {GetParam(), config}).front();
  }
};

TEST_P(Tracking, PlacesHitsByTheirEdgeChargesAndBigPixels) {
  Geometry geometry = sim::pixel_geometry();
  geometry.modules[0] = {0,     {3, 0, 0},    {0, 0, 1, 1, 0, 0, 0, 1, 0},
                         0.03F, {-0.003F, 0}, {1e-4F, 2e-4F, 3e-4F, 4e-4F, 5e-4F, 6e-4F}};
  const std::vector<pixel::CalibratedDigi> digis{{0, 0, 10, 9000},    // On the edge.
                                                 {0, 79, 104, 9000},  // Big in both directions.
                                                 {0, 100, 206, 2000}, {0, 101, 206, 4000},
                                                 {0, 101, 207, 5000}, {0, 101, 208, 2000}};
  const auto hits = from_digis({digis}, {GetParam(), {}, &geometry, {{0.1F, 0.2F, 0.3F}}}).front().hits;
  ASSERT_EQ(hits.size(), 3);
  const auto expect = [](const HitRow& hit, double x, double y, float err_x, float err_y, int size_x, int size_y) {
    EXPECT_NEAR(hit.x_local, x, 1e-6);
    EXPECT_NEAR(hit.y_local, y, 1e-6);
    EXPECT_NEAR(std::hypot(hit.x - 2.9, hit.y - (x - 0.2), hit.z - (y - 0.3)), 0, 1e-6);
    EXPECT_EQ(std::tie(hit.err_x, hit.err_y, hit.size_x, hit.size_y), std::tie(err_x, err_y, size_x, size_y));
  };
  expect(hits[0], -0.805 - 0.003, (11.5 - 216) * 0.015, 0.005F, 5e-4F, -8, 8);
  expect(hits[1], -0.01 - 0.003, (109 - 216) * 0.015, 3e-4F, 6e-4F, 16, 16);
  // Two rows, whose border is at 0.22: a track from the origin and the drift spread the charge over this width.
  const double width = 0.03 * 0.217 / 3 + 0.006;
  // Three columns: the middle one is big and ends at 0, and the last is big too.
  expect(hits[2], 0.217 + width * 9 / 26, -0.015 - 0.0225 * 4 / 16, 1e-4F, 4e-4F, 11, 36);
}

TEST_P(Tracking, FindsAHelixOfEitherChargeAtAnyAzimuth) {
  std::vector<Particle> particles;
  Event event;
  // The first two particles cross an azimuth of +-pi, in opposite directions.
  for (const auto& [signed_pt, phi] : {std::pair{0.9, -3.08}, {-0.9, 3.08}, {5, 1}, {-40, -1}}) {
    particles.push_back({signed_pt, phi, 0.3 * phi, 2 * phi});
    particles.back().cross({0, 1, 2, 3}, event);
  }
  const std::vector<TrackRow> tracks = found_in(event).tracks;
  ASSERT_EQ(tracks.size(), particles.size());
  for (const TrackRow& track : tracks) {
    const int index = track.hits[0];
    const Particle& particle = particles.at(index);
    EXPECT_EQ(track.hits, (HitList{index, index + 4, index + 8, index + 12, no_row}));
    EXPECT_NEAR(track.charge * track.pt / particle.signed_pt, 1, 1e-3);
    EXPECT_NEAR(track.phi, particle.phi, 1e-5);
    EXPECT_NEAR(track.eta, std::asinh(particle.cot_theta), 1e-5);
    EXPECT_NEAR(track.tip, 0, 1e-5);
    EXPECT_NEAR(track.zip, particle.z, 1e-5);
    EXPECT_LT(track.chi2_ndof, 1e-3);
  }
}

TEST_P(Tracking, BridgesAMissingLayerUnlessFourHitsAreAskedFor) {
  const Event event = event_of({}, {0, 2, 3});
  const std::vector<TrackRow> tracks = found_in(event).tracks;
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].hits, (HitList{0, 1, 2, no_row, no_row}));
  Config quadruplets;
  quadruplets.quality.min_hits = 4;
  EXPECT_TRUE(found_in(event, quadruplets).tracks.empty());
}

TEST_P(Tracking, MakesOneTrackOfTwoHitsInOverlappingModules) {
  Event event = event_of({});
  event.hits.insert(event.hits.begin() + 1, Particle{}.at_radius(pixel::ladder_modules, radii[0] + 0.3));
  const std::vector<TrackRow> tracks = found_in(event).tracks;
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].hits, (HitList{1, 2, 3, 4, no_row}));  // The fishbone kills the longer doublet.
}

TEST_P(Tracking, HeedsClusterShapesOnlyWhereItTrustsThem) {
  Event event = event_of({}, {0, 1, 2});
  event.hits[0].module = pixel::ladder_modules;
  event.hits[0].size_y = 60;
  event.hits[1].size_y = 16;
  EXPECT_TRUE(found_in(event).tracks.empty());
  for (const auto key : {&DoubletConfig::cluster_cut, &DoubletConfig::ideal_conditions}) {
    Config config;
    config.doublets.*key = false;
    EXPECT_EQ(found_in(event, config).tracks.size(), 1);
  }
}

TEST_P(Tracking, RunsCleanOnDegenerateEvents) {
  Event one_layer;
  Event collinear;
  Event coincident;
  Event on_the_beam;
  for (int i = 0; i < 50; ++i) Particle{.phi = 0.001 * i}.cross({1}, one_layer);
  for (int layer = 0; layer < 4; ++layer)
    collinear.hits.push_back(hit_at(pixel::phase1.first_modules.at(layer), radii.at(layer), 0));
  for (int layer = 0; layer < layer_count; ++layer) {
    coincident.hits.insert(coincident.hits.end(), 2, hit_at(pixel::phase1.first_modules.at(layer), {5, 5}, 0));
    on_the_beam.hits.insert(on_the_beam.hits.end(), 2, hit_at(pixel::phase1.first_modules.at(layer), 0, 0));
  }
  Event doubled = event_of({});
  Particle{}.cross({0, 1, 2, 3}, doubled);

  const std::vector<Event> found =
      from_hits({{}, one_layer, coincident, on_the_beam, {}, collinear, doubled}, {GetParam()});
  for (const Event& event : found) EXPECT_EQ(event.given_up, 0);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(found[i].tracks.empty() && found[i].vertices.empty());
  ASSERT_EQ(found[5].tracks.size(), 1);
  EXPECT_GT(found[5].tracks[0].pt, 1e4);
  ASSERT_FALSE(found[6].tracks.empty());
  for (const TrackRow& track : found[6].tracks) EXPECT_NEAR(track.pt, 2, 1e-3);
  EXPECT_EQ(found_in({}), Event{});
}

TEST_P(Tracking, Takes2000ClustersInAModule) {
  std::vector<pixel::CalibratedDigi> digis;
  for (std::uint16_t i = 0; i < 2000; ++i) {
    digis.push_back({100, static_cast<std::uint16_t>(i % 50 * 3), static_cast<std::uint16_t>(i / 50 * 10), 20000});
  }
  const Event event = from_digis({digis}, {GetParam()}).front();
  EXPECT_EQ(event.hits.size(), 2000);
  EXPECT_EQ(event.given_up, 0);
}

TEST_P(Tracking, FindsTracksBehindACrowdOfPartnersAtTheWrap) {
  // Each middle hit has more inner partners than the lane schedule takes at once, and the true partner comes last.
  constexpr int crowd = 9000;
  constexpr int particles = 4;
  Event event;
  for (int i = 0; i < crowd; ++i)
    event.hits.push_back(hit_at(0, std::polar(radii[0], std::numbers::pi + 1e-6 * (i - 0.5 * crowd)), -2));
  for (int i = 0; i < particles; ++i)
    Particle{.signed_pt = 50, .phi = std::numbers::pi - 0.002 * (i + 1), .z = 0.6 * i}.cross({0, 1, 2, 3}, event);
  const Event result = found_in(event);
  std::vector<HitList> found;
  found.reserve(result.tracks.size());
  for (const TrackRow& track : result.tracks) found.push_back(track.hits);
  std::ranges::sort(found);
  ASSERT_EQ(found.size(), particles);
  for (int i = 0, hit = crowd; i < particles; ++i, ++hit)
    EXPECT_EQ(found[i], (HitList{hit, hit + particles, hit + 2 * particles, hit + 3 * particles, -1}));
}

TEST_P(Tracking, GivesUpOnlyTheEventThatPassesALimit) {
  const Event plain = found_in(event_of({}));
  ASSERT_EQ(plain.tracks.size(), 1);
  Config few_tests;
  few_tests.max_tests = 1000;
  Config few_links;
  few_links.max_links_per_hit = 1;
  Config few_candidates;  // A jet of 8 has 2,048 links and twice as many candidates.
  few_candidates.max_links_per_hit = 4;
  Config few_later_tests;
  few_later_tests.max_tests = 50'000;
  for (const auto& [config, jet] :
       {std::pair{few_tests, 8}, {few_links, 8}, {few_candidates, 8}, {few_later_tests, 8}, {{}, 500}}) {
    const std::vector<Event> found = from_hits({event_of({}), jet_of(jet), event_of({})}, {GetParam(), config});
    EXPECT_EQ(found[1].given_up, given_up_in_tracks);
    EXPECT_TRUE(found[1].tracks.empty() && found[1].vertices.empty());
    EXPECT_TRUE(found[0] == plain && found[2] == plain);
  }
  EXPECT_FALSE(found_in(jet_of(8)).tracks.empty());
}

TEST_P(Tracking, GivesUpAtTheSameLimitOnEverySchedule) {
  const Event jet = jet_of(3);
  static const std::uint64_t needed = [&] {
    Config config;
    std::uint64_t enough = 1U << 14U;
    for (std::uint64_t step = enough / 2; step > 0; step /= 2) {
      config.max_tests = enough - step;
      if (from_hits({jet}, {{}, config}).front().given_up == 0) enough -= step;
    }
    return enough;
  }();
  Config config;
  config.max_tests = needed;
  EXPECT_EQ(found_in(jet, config).given_up, 0);
  config.max_tests = needed - 1;
  EXPECT_EQ(found_in(jet, config).given_up, given_up_in_tracks);
}

TEST_P(Tracking, CountsPairsOfHitsAndPairsOfDoubletsAsTests) {
  // Every choice of one hit per layer is two doublets. The middle hits are out of line in z, so there is no link.
  Event event;
  const auto add = [&](int count, int layer, double phi, double z) {
    event.hits.insert(event.hits.end(), count,
                      hit_at(pixel::phase1.first_modules.at(layer), std::polar(radii.at(layer), phi), z));
  };
  constexpr double pi = std::numbers::pi;
  add(3, 0, pi - 0.001, 0);
  add(2, 0, pi - 0.001, 25);  // Close in azimuth, but outside max_z: these are in pairs, and in no doublet.
  add(13, 0, 0, 0);           // Far away in azimuth.
  add(7, 1, 0.001 - pi, 1);
  add(11, 2, pi - 0.001, 0);
  constexpr int pairs = 5 * 7 + 7 * 11 + 5 * 11;
  constexpr int triples = 3 * 7 * 11;
  Config config;
  config.max_tests = pairs + triples;
  EXPECT_EQ(found_in(event, config).given_up, 0);
  --config.max_tests;
  EXPECT_EQ(found_in(event, config).given_up, given_up_in_tracks);
}

TEST_P(Tracking, FindsTracksBehindACrowdOfOuterPartners) {
  // The second hit has few inner partners, and more outer partners than a warp can list.
  constexpr int crowd = 200;
  Event event;
  for (int i = 0; i < crowd; ++i)
    event.hits.push_back(hit_at(pixel::phase1.first_modules.at(2), std::polar(radii[2], -0.03), 8));
  for (int i = 0; i < 40; ++i) event.hits.push_back(hit_at(0, std::polar(radii[0], -0.01), 0));
  Particle{}.cross({0, 1, 2, 3}, event);
  const std::vector<TrackRow> tracks = found_in(event).tracks;
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].hits, (HitList{40, 41, 42 + crowd, 43 + crowd, no_row}));
}

TEST_P(Tracking, GivesTheSameBitsInAnyBlockAndOnEverySchedule) {
  const std::vector<Fragments> events{simulated(10, 0), {}, simulated(4, 1)};
  const std::vector<Event> together = from_raw(events, {GetParam()});
  for (std::size_t i = 0; i < events.size(); ++i) EXPECT_TRUE(together[i] == from_raw({events[i]}, {}).front());
  EXPECT_GT(together[0].tracks.size(), 50);
  EXPECT_GT(together[0].vertices.size(), 1);
  // This jet's links do not fit the staging buffer, so the search runs twice.
  EXPECT_TRUE(found_in(jet_of(6)) == from_hits({jet_of(6)}, {}).front());
}

FEDRECO_ON_EVERY_SCHEDULE(Tracking);

TEST(TrackingAtScale, HasNo16BitLimit) {
  // 17,000 particles, each in a cell of azimuth and polar angle of its own, and cuts so tight that they seldom mix.
  Event event;
  for (int layer = 0; layer < 4; ++layer) {
    for (int i = 0; i < 17000; ++i) {
      const int ring = i / 1000;
      const Particle particle{50, 2 * std::numbers::pi * (i % 1000) / 1000, 0.1 * ring - 0.8, 0};
      event.hits.push_back(particle.at_radius(pixel::phase1.first_modules.at(layer), radii.at(layer)));
    }
  }
  Config config;
  config.doublets.max_dphi.fill(20);
  config.doublets.max_z0 = 0.01F;
  const Event found = from_hits({event}, {{}, config}).front();
  ASSERT_EQ(found.tracks.size(), 17000);
  for (const TrackRow& track : found.tracks) ASSERT_EQ(track.hits[3], track.hits[0] + 3 * 17000);
  ASSERT_FALSE(found.vertices.empty());
  EXPECT_EQ(found.vertices[0].n_tracks, 17000);
}

}  // namespace
}  // namespace fedreco::tracking
