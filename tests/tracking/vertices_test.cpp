#include <cmath>

#include "sim/random.hpp"
#include "support/schedules.hpp"
#include "tracking/constants.hpp"
#include "tracking/results.hpp"

namespace fedreco::tracking {
namespace {

void add_tracks(Event& event, const std::vector<float>& places, float error, float pt = 1, std::uint8_t hits = 4) {
  for (const float z : places)
    event.tracks.push_back({.pt = pt, .zip = z, .n_hits = hits, .cov_line = {0, 0, error * error}});
}

class Vertexing : public ScheduleTest {
 protected:
  static Event found_in(const Event& event, const Config& config = {}) {
    return from_tracks({event}, {GetParam(), config}).front();
  }
};

TEST_P(Vertexing, FitsClustersAndOrdersThemBySumPt2) {
  Event event;
  add_tracks(event, {-3.01F, -3, -2.99F}, 0.005F);
  add_tracks(event, {2, 2, 2}, 0.005F, 3);
  add_tracks(event, {5, 5.001F}, 0.005F, 10);  // Too few.
  add_tracks(event, {7, 7, 7}, 0.02F);         // No seed.
  add_tracks(event, {2}, 0.005F, 0.4F);        // Too soft.
  add_tracks(event, {2}, 0.005F, 1, 3);        // Too short.
  const Event found = found_in(event);
  EXPECT_EQ(members_of<int>(found.tracks, &TrackRow::vertex),
            (std::vector{1, 1, 1, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1}));
  ASSERT_EQ(found.vertices.size(), 2);
  EXPECT_EQ(members_of<float>(found.vertices, &VertexRow::sum_pt2), (std::vector<float>{27, 3}));
  EXPECT_NEAR(found.vertices[0].err_z, 0.005 / std::sqrt(3), 1e-6);
  const VertexRow& spread = found.vertices[1];
  EXPECT_NEAR(spread.z, -3, 1e-6);
  EXPECT_NEAR(spread.chi2, 8, 0.01);
  EXPECT_EQ(spread.ndof, 2);
  EXPECT_NEAR(spread.err_z, 0.005 / std::sqrt(3) * std::sqrt(8 / 2), 1e-5);
}

TEST_P(Vertexing, SplitsTwoVerticesThatAPoorTrackJoins) {
  Event event;
  add_tracks(event, {0, 0.001F, 0.002F, 0.04F, 0.041F, 0.042F}, 0.004F);
  add_tracks(event, {0.02F}, 0.009F);
  const Event found = found_in(event);
  ASSERT_EQ(found.vertices.size(), 2);
  EXPECT_EQ(members_of<int>(found.tracks, &TrackRow::vertex), (std::vector{0, 0, 0, 1, 1, 1, 0}));
  EXPECT_NEAR(found.vertices[1].z, 0.041, 1e-6);

  Config whole;
  whole.vertices.split_min_ndof = 100;
  EXPECT_EQ(found_in(event, whole).vertices.size(), 1);
  // With every track an outlier, nothing is left of the vertex.
  whole.vertices.first_fit_chi2 = 0.001F;
  EXPECT_TRUE(found_in(event, whole).vertices.empty());
}

TEST_P(Vertexing, FindsOver1024VerticesAndCountsTheirTracks) {
  sim::Random random(3, 0);
  Event event;
  for (int i = 0; i < 4400; ++i) {
    add_tracks(event, {static_cast<float>(0.1 * (i % 1100) + random.uniform(0, 0.005))}, 0.005F,
               static_cast<float>(random.uniform(1, 5)));
  }
  const Event found = found_in(event);
  ASSERT_EQ(found.vertices.size(), 1100);
  EXPECT_TRUE(std::ranges::is_sorted(found.vertices, std::greater(), &VertexRow::sum_pt2));
  for (const TrackRow& track : found.tracks) {
    ASSERT_NEAR(found.vertices.at(track.vertex).z, track.zip, 0.005);
    ASSERT_EQ(found.vertices.at(track.vertex).n_tracks, 4);
  }
}

TEST_P(Vertexing, GivesUpAnEventWithTooManyTracksAndKeepsThem) {
  Event small;
  Event large;
  add_tracks(small, std::vector(10, 1.0F), 0.005F);
  add_tracks(large, std::vector(11, 1.0F), 0.005F);
  Config config;
  config.max_tests = 100;
  const std::vector<Event> found = from_tracks({large, small}, {GetParam(), config});
  large.given_up = given_up_in_vertices;
  EXPECT_TRUE(found[0] == large);
  EXPECT_EQ(found[1].given_up, 0);
  EXPECT_EQ(found[1].vertices.size(), 1);
}

FEDRECO_ON_EVERY_SCHEDULE(Vertexing);

}  // namespace
}  // namespace fedreco::tracking
