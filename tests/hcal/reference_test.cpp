#include "detectors/hcal/table_files.hpp"
#include "hcal/cell_maker.hpp"
#include "hcal/central/charges.hpp"
#include "hcal/raw/packer.hpp"
#include "support/csv.hpp"
#include "support/hcal_conditions.hpp"
#include "support/job_runner.hpp"
#include "support/reference_data.hpp"
#include "support/schedules.hpp"

namespace fedreco::hcal {
namespace {

using ReferenceHcal = WithReferenceData<>;

TEST_F(ReferenceHcal, TheBuiltInBinsAndShapesAreCmssws) {
  for (const auto& [chip, file] : {std::pair{Chip::qie8, "qie8_bins.csv"}, {Chip::qie11, "qie10_qie11_bins.csv"}}) {
    const Csv bins(reference_data() / "hcal" / file);
    ASSERT_EQ(bins.size(), code_count(chip));
    for (std::size_t code = 0; code < bins.size(); ++code)
      EXPECT_EQ(qie_bins(chip)[code].centre, bins.real(code, "centre")) << code;
  }
  const Csv shapes(reference_data() / "hcal/pulse_shapes.csv");
  for (const int number : {105, 207, 208, 301}) {
    const auto shape = pulse_shape(number);
    for (std::size_t ns = 0; ns < shape.size(); ++ns)
      EXPECT_NEAR(shape[ns], shapes.real(ns, "shape" + std::to_string(number)), 1e-7) << number << ' ' << ns;
  }
}

TEST_F(ReferenceHcal, TheBuiltInMapHasTheCellsOf2025) {
  std::vector<std::uint32_t> real = io::read_hcal_map(reference_data() / "hcal/emap_2025.txt.gz").map.detids;
  std::erase_if(real, [](std::uint32_t id) {
    return subdetector_of(id) != Subdetector::barrel && subdetector_of(id) != Subdetector::endcap &&
           subdetector_of(id) != Subdetector::forward;
  });
  std::vector<std::uint32_t> built_in = ElectronicsMap::from_rules().detids;
  std::ranges::sort(real);
  std::ranges::sort(built_in);
  EXPECT_EQ(real.size(), 9072 + 6768 + 3456);
  EXPECT_EQ(built_in, real);
}

/// Each reference case gets its own cell, which has the constants of that case.
class ReferenceHcalFits : public WithReferenceData<ScheduleTest> {
 protected:
  static Address address_of(std::size_t row) {
    return {20, 1 + static_cast<int>(row) / 64, static_cast<int>(row) % 64 / 4, static_cast<int>(row) % 4};
  }
  static CellId cell_of(std::size_t row) {
    return {Subdetector::barrel, 1 + static_cast<int>(row) / 72, 1 + static_cast<int>(row) % 72, 1};
  }

  static Conditions conditions_of(const Csv& cases) {
    Conditions measured;
    io::read_hcal_constants(reference_data() / "hcal/qiedata_HB_2019_shunt6.txt.gz", io::ChargeUnit::fc,
                            measured[Constant::qie]);
    const CellMaker lookup(measured);
    std::vector<std::pair<Address, CellId>> channels;
    for (std::size_t row = 0; row < cases.size(); ++row) channels.emplace_back(address_of(row), cell_of(row));
    Conditions conditions = conditions_with(channels);
    for (std::size_t row = 0; row < cases.size(); ++row) {
      const auto add = [&](Constant constant, const std::vector<double>& values) {
        conditions[constant].add(cell_of(row).raw(), values);
      };
      const auto by_capid = [&](const std::string& column) {
        std::vector<double> values(capid_count + 1);
        for (int i = 0; i < capid_count; ++i)
          values[(cases.whole(row, "capid0") + i) % capid_count] = cases.real(row, column + std::to_string(i));
        return values;
      };
      add(Constant::pedestals, by_capid("qieped"));
      add(Constant::effective_pedestals, by_capid("ped"));
      add(Constant::widths, by_capid("width"));
      add(Constant::effective_widths, by_capid("width"));
      add(Constant::gains, std::vector(capid_count, cases.real(row, "gain")));
      add(Constant::sipm, {cases.text(row, "nl0") == "1.00546" ? 6.0 : 5.0, cases.real(row, "fc_per_pe"), 0, 0,
                           cases.real(row, "noise_corr")});
      if (cases.whole(row, "sipm") == 0) continue;
      const CellId source{Subdetector::barrel, cases.whole(row, "ieta"), cases.whole(row, "iphi"),
                          cases.whole(row, "depth")};
      conditions[Constant::qie].add(cell_of(row).raw(), lookup.row(Constant::qie, source.raw()));
    }
    return conditions;
  }

  static BoardData board_of(const Csv& cases, std::size_t row) {
    const Address address = address_of(row);
    ChannelData data{cases.whole(row, "sipm") == 1 ? Flavour::barrel : Flavour::qie8,
                     address.fibre,
                     address.channel,
                     {},
                     3,
                     cases.whole(row, "capid0")};
    for (int i = 0; i < 8; ++i)
      data.adcs.push_back(static_cast<std::uint8_t>(cases.whole(row, "adc" + std::to_string(i))));
    BoardData board{.crate = address.crate, .slot = address.slot, .presamples = 3};
    data.append_to(board.words);
    return board;
  }
};

TEST_P(ReferenceHcalFits, mahi_cases) {
  const Csv cases(reference_data() / "hcal/mahi_cases.csv");
  ASSERT_EQ(cases.size(), 200);
  Conditions conditions = conditions_of(cases);
  std::map<std::pair<int, int>, std::vector<std::size_t>> by_options;
  for (std::size_t row = 0; row < cases.size(); ++row)
    by_options[{std::max(207, cases.whole(row, "shape")), cases.whole(row, "chi2_switch")}].push_back(row);
  for (const auto& [options, rows] : by_options) {
    std::vector<Fragments> events;
    for (const std::size_t row : rows) events.push_back({pack(1100, {}, std::array{board_of(cases, row)})});
    conditions.shape.number = options.first;
    for (const bool by_derivative : {false, true}) {
      JobConfig config = job_of("hcal");
      config.edit<hcal::Config>().given_chi2_switch = static_cast<float>(options.second);
      if (by_derivative) config.edit<hcal::Config>().time_method = "derivative";
      JobRunner runner(config, stored(conditions), GetParam());
      runner.process(runner.block(events));
      const CollectionBytes& hits = runner["hcal/rechits"];
      ASSERT_EQ(hits.rows(), rows.size());
      for (std::size_t at = 0; at < rows.size(); ++at) {
        SCOPED_TRACE(cases.text(rows[at], "case"));
        const auto expected = [&](const char* column) { return cases.real(rows[at], column); };
        EXPECT_NEAR(hits.values<float>("energy")[at], expected("energy"), 0.001 + 1e-3 * expected("energy"));
        EXPECT_NEAR(hits.values<float>("chi2")[at], expected("chi2"), 0.01 + 1e-3 * std::max(expected("chi2"), 0.0));
        EXPECT_NEAR(hits.values<float>("time")[at], expected(by_derivative ? "time_deriv" : "time_cc"),
                    by_derivative ? 0.05 : 0);
        const bool is_multi = hits.values<float>("chi2")[at] != no_value &&
                              (hits.values<std::uint32_t>("flags")[at] & flag::one_pulse) == 0;
        EXPECT_EQ(is_multi, expected("multi") == 1);
      }
    }
  }
}

TEST_P(ReferenceHcalFits, mahi_charges) {
  const Csv cases(reference_data() / "hcal/mahi_cases.csv");
  const HostCalibration calibration(conditions_of(cases), {});
  for (std::size_t row = 0; row < cases.size(); ++row) {
    const BoardData board = board_of(cases, row);
    const Route route = calibration.routes_of(Address::board_index(board.crate, board.slot))[address_of(row).place()];
    const Cell& cell = (cases.whole(row, "sipm") == 1 ? calibration.sipm_cells : calibration.hpd_cells)[route.cell];
    const auto charges = charges_of({board.words.data(), static_cast<std::uint32_t>(board.words.size() - 1)}, 3, cell,
                                    calibration.bins.data());
    for (int i = 0; i < 8; ++i) {
      for (const auto& [column, found] : {std::pair{"q", charges.corrected[i]}, {"dfc", charges.step[i]}}) {
        const double expected = cases.real(row, column + std::to_string(i));
        EXPECT_NEAR(found, expected, 0.01 + 1e-4 * std::abs(expected)) << column << i << " of case " << row;
      }
    }
  }
}

FEDRECO_ON_BOTH_SCHEDULES(ReferenceHcalFits);

}  // namespace
}  // namespace fedreco::hcal
