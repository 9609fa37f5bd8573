// Compares the results for two CMS events with the output of pixeltrack-standalone.

#include <cmath>
#include <map>
#include <set>

#include "core/text.hpp"
#include "detectors/pixel/geometry_file.hpp"
#include "io/file/input_file.hpp"
#include "support/reference_data.hpp"
#include "support/schedules.hpp"
#include "tracking/results.hpp"

namespace fedreco::tracking {
namespace {

/// Calls `visit(column)` for each row that contains the text `having`. column(name) is the row's value there.
template <class Visit>
void for_each_row(const std::string& file, Visit visit, std::string_view having = "") {
  const std::vector<std::byte> bytes = io::read_table_file(reference_data() / file);
  const auto lines = split(trim(io::as_text(bytes), "\n"), "\n");
  const auto names = split(lines.front(), ",");
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (line.find(having) == std::string_view::npos) continue;
    const auto fields = split(line, ",");
    visit([&](std::string_view name) {
      return parse_number<double>(fields.at(std::ranges::find(names, name) - names.begin())).value_or(NAN);
    });
  }
}

struct Sample {
  std::string digis;
  std::string hits;
  std::string tracks;
  std::string vertices;
  BeamSpot beam_spot;
  std::array<double, 3> counts;
};

class ReferenceTracking : public WithReferenceData<ScheduleTest> {
 protected:
  static void check(const Sample& sample) {
    std::vector<pixel::CalibratedDigi> digis;
    for_each_row(sample.digis, [&](auto column) {
      const auto field = [&](std::string_view name) { return static_cast<std::uint16_t>(column(name)); };
      digis.push_back({field("module"), field("row"), field("col"), field("electrons")});
    });
    const Geometry geometry = io::read_pixel_geometry(reference_data() / "geometry/pixel_modules.csv");
    const Event event = from_digis({digis}, {GetParam(), {}, &geometry, sample.beam_spot}).front();
    ASSERT_EQ(event.hits.size(), sample.counts[0]);
    EXPECT_NEAR(event.tracks.size(), sample.counts[1], 0.01 * sample.counts[1]);
    EXPECT_NEAR(event.vertices.size(), sample.counts[2], 1);
    check_tracks(event, sample, match_hits(event, sample));
    check_vertices(event, sample);
  }

 private:
  /// Returns our row for each hit of the reference, which keeps the hits of a module in the order of its input.
  static std::vector<std::int32_t> match_hits(const Event& event, const Sample& sample) {
    std::vector<std::int32_t> rows;
    for_each_row(sample.hits, [&](auto column) {
      const auto own = std::ranges::equal_range(event.hits, static_cast<int>(column("module")), {}, &HitRow::module);
      const std::array place{column("x"), column("y"), column("z")};
      const auto distance = [&](const HitRow& hit) {
        return std::hypot(hit.x - place[0], hit.y - place[1], hit.z - place[2]);
      };
      ASSERT_FALSE(own.empty());
      const auto hit = std::ranges::min_element(own, {}, distance);
      rows.push_back(static_cast<std::int32_t>(hit - event.hits.begin()));
      EXPECT_LT(distance(*hit), 1e-5);
      EXPECT_LT(std::hypot(hit->x_local - column("x_local"), hit->y_local - column("y_local")), 1e-5);
      EXPECT_FLOAT_EQ(hit->err_x, column("err_x"));
      EXPECT_FLOAT_EQ(hit->err_y, column("err_y"));
      EXPECT_EQ(hit->size_x, column("size_x"));
      EXPECT_EQ(hit->size_y, column("size_y"));
      EXPECT_NEAR(hit->iphi, column("iphi"), 1);
    });
    EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), event.hits.size());
    return rows;
  }

  static void check_tracks(const Event& event, const Sample& sample, const std::vector<std::int32_t>& our_rows) {
    std::map<std::array<std::int32_t, 4>, TrackRow> found;
    for (const TrackRow& track : event.tracks)
      found[{track.hits[0], track.hits[1], track.hits[2], track.hits[3]}] = track;
    int matched = 0;
    const auto check_track = [&](auto column) {
      const auto hit = [&](std::string_view name) { return column(name) < 0 ? -1 : our_rows.at(column(name)); };
      const auto match = found.find({hit("hit0"), hit("hit1"), hit("hit2"), hit("hit3")});
      if (match == found.end()) return;
      ++matched;
      const TrackRow& track = match->second;
      EXPECT_EQ(track.charge, column("charge"));
      EXPECT_NEAR(track.pt / column("pt"), 1, 1e-3);
      EXPECT_NEAR(std::sin(track.phi - column("phi")), 0, 1e-5);
      EXPECT_NEAR(track.tip, column("tip"), 1e-4);
      // The reference weighs the hits of negative tracks along a wrong direction.
      if (track.charge < 0) return;
      EXPECT_NEAR(track.eta, column("eta"), 1e-5);
      EXPECT_NEAR(track.zip, column("zip"), 1e-4);
      EXPECT_NEAR(std::sqrt(track.cov_line[2]) / column("err_zip"), 1, 1e-3);
      EXPECT_NEAR(track.chi2_ndof, column("chi2_ndof"), 0.02);
    };
    for_each_row(sample.tracks, check_track, "good");
    EXPECT_GE(matched, 0.99 * sample.counts[1]);
    RecordProperty("tracks", static_cast<int>(event.tracks.size()));
    RecordProperty("matched", matched);
    RecordProperty("vertices", static_cast<int>(event.vertices.size()));
  }

  static void check_vertices(const Event& event, const Sample& sample) {
    int matched = 0;
    for_each_row(sample.vertices, [&](auto column) {
      const auto is_it = [&](const VertexRow& vertex) {
        return std::abs(vertex.z - column("z")) < 5e-4 && vertex.n_tracks == column("n_tracks") &&
               std::abs(vertex.sum_pt2 / column("sum_pt2") - 1) < 2e-3;
      };
      matched += static_cast<int>(std::ranges::count_if(event.vertices, is_it));
      if (column("vertex") != 0) return;
      EXPECT_TRUE(is_it(event.vertices.front()));
      EXPECT_NEAR(event.vertices.front().err_z / column("err_z"), 1, 0.01);
    });
    EXPECT_GE(matched, sample.counts[2] - 1);
  }
};

TEST_P(ReferenceTracking, SampleEvent) {
  check({"pixel/expected_digis.csv.gz",
         "geometry/expected_hits.csv.gz",
         "geometry/expected_tracks.csv",
         "geometry/expected_vertices.csv",
         {{0.0107682F, 0.041722F, 0.035748F}},
         {9593, 562, 20}});
}

TEST_P(ReferenceTracking, OpenDataEvent) {
  const std::string stem = "geometry/opendata_event0_";
  check({stem + "digis.csv.gz",
         stem + "hits.csv.gz",
         stem + "tracks.csv.gz",
         stem + "vertices.csv",
         {{0, 0, 0.00005F}},
         {12285, 768, 23}});
}

FEDRECO_ON_EVERY_SCHEDULE(ReferenceTracking);

}  // namespace
}  // namespace fedreco::tracking
