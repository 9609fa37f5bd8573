#include "detectors/ecal/table_files.hpp"
#include "ecal/config.hpp"
#include "ecal/flags.hpp"
#include "ecal/packer.hpp"
#include "peak_times.hpp"
#include "support/csv.hpp"
#include "support/ecal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/reference_data.hpp"
#include "support/schedules.hpp"

namespace fedreco::ecal {
namespace {

using ReferenceEcal = WithReferenceData<>;

int sector_of(int endcap_dcc) { return (endcap_dcc_number(endcap_dcc) + 5) % 9 + 1; }
int quadrant_of(EndcapId id) { return id.iy > 50 ? (id.ix > 50 ? 1 : 2) : (id.ix > 50 ? 4 : 3); }

TEST_F(ReferenceEcal, EveryCrystalHasCmsswsNumbers) {
  const EndcapMap map = io::read_ecal_map(reference_data() / "ecal/EEMap.txt");
  const Csv table(reference_data() / "ecal/expected_geometry.csv.gz");
  ASSERT_EQ(table.size(), crystal_count);
  for (int index = 0; index < crystal_count; ++index) {
    const std::uint32_t raw = raw_ids()[index];
    const ElectronicsId address = map.electronics_of(index);
    const BarrelId barrel = BarrelId::of_raw(raw);
    const EndcapId endcap = EndcapId::of_raw(raw);
    const bool is_barrel = table.text(index, "subdet") == "EB";
    const std::initializer_list<std::pair<const char*, std::int64_t>> found{
        {"raw_id", raw},
        {"dense_index", dense_index_of(raw)},
        {"dense_index", index},
        {"ix", is_barrel ? barrel.ieta : endcap.ix},
        {"iy", is_barrel ? barrel.iphi : endcap.iy},
        {"iz", is_barrel ? 0 : endcap.iz},
        {"hashed_index", is_barrel ? barrel.hashed() : endcap.hashed()},
        {"laser_region", map.laser_region_of(index)},
        {"sm_or_sector", is_barrel ? barrel.supermodule() : sector_of(address.dcc)},
        {"module_or_quadrant", is_barrel ? barrel.laser_module() : quadrant_of(endcap)},
        {"fed", first_fed - 1 + address.dcc},
        {"dcc", address.dcc},
        {"channel", address.channel},
        {"strip", address.strip},
        {"xtal", address.xtal},
        {"electronics_id", address.packed()}};
    for (const auto& [column, value] : found) ASSERT_EQ(value, table.whole(index, column)) << column << " of " << index;
  }
}

TEST_F(ReferenceEcal, TheBuiltInTablesAreCmssws) {
  for (const auto& [constant, file] : {std::pair{Constant::templates, "pulse_templates.csv"},
                                       {Constant::covariances, "pulse_covariances.csv"},
                                       {Constant::correlations, "noise_correlations.csv"},
                                       {Constant::time_bias, "time_bias_2011.csv"}}) {
    Constants read(constant);
    for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap})
      read.set(part, std::vector<float>(read.spec().width));
    read.patch(io::read_ecal_constants(reference_data() / "ecal" / file, read.spec().constant).front());
    EXPECT_EQ(read.to_table().columns()[0].bytes, Constants(constant).to_table().columns()[0].bytes) << file;
  }
}

/// Each case has a crystal of its own, with the case's constants.
class ReferenceEcalFits : public WithReferenceData<ScheduleTest> {
 protected:
  static int crystal_of(const Csv& cases, std::size_t row) {
    return static_cast<int>(row) * 7 + (cases.text(row, "subdet") == "EB" ? 0 : barrel_count);
  }

  static Digi digi_of(const Csv& cases, std::size_t row) {
    Digi digi{static_cast<std::uint32_t>(crystal_of(cases, row)), {}};
    for (int i = 0; i < sample_count; ++i) {
      digi.samples.words[i] =
          Samples::word(cases.whole(row, "adc" + std::to_string(i)), cases.whole(row, "gain_id" + std::to_string(i)));
    }
    return digi;
  }

  static Conditions conditions_of(const Csv& cases) {
    Conditions conditions;
    for (std::size_t row = 0; row < cases.size(); ++row) {
      const auto value = [&](const char* column) { return cases.single(row, column); };
      conditions[Constant::pedestals].set(
          crystal_of(cases, row),
          std::array{value("ped12"), value("rms12"), value("ped6"), value("rms6"), value("ped1"), value("rms1")});
      conditions[Constant::gain_ratios].set(crystal_of(cases, row),
                                            std::array{value("gain12over6"), value("gain6over1")});
    }
    for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap})
      conditions[Constant::time_bias].set(part, std::vector<float>(2 * time_bias_points));
    return conditions;
  }

  static void expect_case(const Csv& cases, std::size_t row, const CollectionBytes& hits, bool with_error) {
    SCOPED_TRACE(cases.text(row, "case"));
    const auto detids = hits.values<std::uint32_t>("detid");
    const auto at =
        static_cast<std::size_t>(std::ranges::find(detids, raw_ids()[crystal_of(cases, row)]) - detids.begin());
    ASSERT_LT(at, detids.size());
    const auto expect_near = [&](const char* column, double absolute) {
      EXPECT_NEAR(hits.values<float>(column)[at], cases.real(row, column),
                  absolute + 1e-4 * std::abs(cases.real(row, column)))
          << column;
    };
    expect_near("amplitude", 0.01);
    expect_near("chi2", 1e-3);  // The fit stops when chi2 changes by less than this.
    if (with_error && cases.text(row, "amplitude_error") == "nan") {
      EXPECT_EQ(hits.values<float>("amplitude_error")[at], 0);
    } else if (with_error) {
      expect_near("amplitude_error", 1e-4);
    }
    const int flags = cases.whole(row, "flags");
    EXPECT_EQ(hits.values<std::uint32_t>("flags")[at] & ~(flag::good | flag::out_of_time),
              (flags & 2) << 5 | (flags & 0x30) << 12);
    // The tolerance is 1 ps. The detector's resolution is 600 ps at best.
    EXPECT_NEAR(hits.values<float>("time")[at], (flags & 2) != 0 ? 0 : 25 * (cases.real(row, "ratio_tmax") - 5), 1e-3);
  }
};

TEST_P(ReferenceEcalFits, multifit_cases) {
  const Csv cases(reference_data() / "ecal/multifit_cases.csv");
  ASSERT_EQ(cases.size(), 300);
  std::map<std::pair<int, int>, std::vector<std::size_t>> by_options;
  for (std::size_t row = 0; row < cases.size(); ++row)
    by_options[{cases.whole(row, "spacing_ns"), cases.whole(row, "use_max_sample")}].push_back(row);
  Conditions conditions = conditions_of(cases);
  for (const auto& [options, rows] : by_options) {
    std::vector<Digi> digis;
    for (const std::size_t row : rows) digis.push_back(digi_of(cases, row));
    for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap})
      conditions[Constant::bunch_spacing].set(part, std::array{static_cast<float>(options.first)});
    for (const bool with_error : {false, true}) {
      JobConfig config = job_of("ecal");
      config.edit<ecal::Config>().barrel.max_sample_on_gain_switch =
          config.edit<ecal::Config>().endcap.max_sample_on_gain_switch = options.second == 1;
      config.edit<ecal::Config>().fit.amplitude_error = with_error;
      // The cases are single pulses, without the neighbours that a shower has.
      config.edit<ecal::Config>().spike_cuts = "off";
      JobRunner runner(config, stored(conditions), GetParam());
      runner.process(runner.block({pack({}, digis, conditions.map)}));
      for (const std::size_t row : rows) expect_case(cases, row, runner["ecal/rechits"], with_error);
    }
  }

  std::vector<Digi> digis;
  for (std::size_t row = 0; row < cases.size(); ++row) digis.push_back(digi_of(cases, row));
  const std::vector<PeakTime> times = peak_times(digis, conditions, GetParam());
  for (std::size_t row = 0; row < cases.size(); ++row) {
    if (cases.text(row, "ratio_terr") == "nan") continue;
    EXPECT_NEAR(times[row].error, cases.real(row, "ratio_terr"), 1e-3 * std::abs(cases.real(row, "ratio_terr")))
        << cases.text(row, "case");
  }
}

FEDRECO_ON_BOTH_SCHEDULES(ReferenceEcalFits);

}  // namespace
}  // namespace fedreco::ecal
