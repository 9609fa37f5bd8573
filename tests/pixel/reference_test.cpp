#include "detectors/pixel/table_files.hpp"
#include "io/foreign/pixeltrack_events.hpp"
#include "io/text/text_table.hpp"
#include "pixel/results.hpp"
#include "support/reference_data.hpp"
#include "support/schedules.hpp"

namespace fedreco::pixel {
namespace {

using Rows = std::vector<std::vector<std::int64_t>>;

std::filesystem::path data(const char* name) { return reference_data() / "pixel" / name; }

Rows csv(const char* name, const std::vector<std::string_view>& names) {
  std::vector<io::TextColumn> columns;
  columns.reserve(names.size());
  for (const std::string_view column : names) columns.push_back({column, 0, 0xFFFFFFFF});
  Rows rows;
  io::read_text_table(data(name), io::as_text(io::read_table_file(data(name))), columns,
                      [&](auto row) { rows.emplace_back(row.begin(), row.end()); });
  return rows;
}

class ReferencePixels : public WithReferenceData<ScheduleTest> {
 protected:
  static std::vector<EventResult> run(const char* name, const Tuning& tuning) {
    std::vector<Fragments> events;
    io::read_raw_bin(io::InputFile(data(name)), [&](const daq::RawEvent& event) { events.push_back(event.fragments); });
    const Detector detector{
        io::read_pixel_cabling(data("cabling.csv")), io::read_pixel_gains(data("gain.bin"), GainForm::run2), {}};
    return reconstruct_events(events, detector, tuning);
  }
};

TEST_P(ReferencePixels, CmsEventMatchesRowForRow) {
  const EventResult result = run("raw.bin", GetParam()).at(0);
  Rows digis;
  Rows clusters;
  for (const DigiRow& row : result.digis) digis.emplace_back(row.begin(), row.end() - 1);
  for (const ClusterRow& row : result.clusters) clusters.emplace_back(row.begin(), row.end());
  EXPECT_EQ(digis.size(), 36284);
  EXPECT_EQ(clusters.size(), 9593);
  EXPECT_EQ(result.modules.size(), 1699);
  EXPECT_TRUE(result.errors.empty());
  EXPECT_TRUE(digis == csv("expected_digis.csv.gz", {"module", "row", "col", "adc", "electrons"}));
  EXPECT_TRUE(clusters == csv("expected_clusters.csv.gz",
                              {"module", "size", "charge", "min_row", "max_row", "min_col", "max_col"}));
}

TEST_P(ReferencePixels, TimingSetHasItsTotalsAndTheBitsOfTheDefaultSchedule) {
  const std::vector<EventResult> results = run("raw_readout_order.bin", GetParam());
  const std::vector<EventResult> usual = run("raw_readout_order.bin", {});
  Rows totals;
  for (std::size_t event = 0; event < results.size(); ++event) {
    std::int64_t size = 0;
    std::int64_t charge = 0;
    for (const ClusterRow& cluster : results[event].clusters) {
      size += cluster[1];
      charge += cluster[2];
    }
    totals.push_back({std::ssize(results[event].digis), std::ssize(results[event].clusters), size, charge});
    expect_same(results[event], usual[event]);
  }
  EXPECT_EQ(totals, csv("expected_readout_order.csv", {"digis", "clusters", "sum_size", "sum_charge"}));
}

FEDRECO_ON_EVERY_SCHEDULE(ReferencePixels);

}  // namespace
}  // namespace fedreco::pixel
