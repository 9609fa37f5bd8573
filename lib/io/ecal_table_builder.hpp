#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "io/ecal_tables.hpp"
#include "io/text_rows.hpp"

namespace fedreco::io {

/// What the readers of the text and XML forms share. `fail` throws, with the place in the file.
class EcalTableBuilder {
 public:
  using Fail = std::function<void(std::string)>;

  explicit EcalTableBuilder(ecal::Constants& table) : table_(table) {}

  [[nodiscard]] const ecal::ConstantSpec& spec() const { return table_.spec(); }
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(spec().width); }
  [[nodiscard]] Limits limits() const { return {spec().least, spec().most, spec().is_whole}; }

  /// The dense index. The barrel has ieta, iphi and 0.
  static int crystal_at(int ix, int iy, int iz, const Fail& fail) {
    const ecal::BarrelId barrel{ix, iy};
    const ecal::EndcapId endcap{ix, iy, iz};
    if (iz == 0 ? !barrel.is_valid() : !endcap.is_valid())
      fail(fmt::format("there is no crystal at ({}, {}, {})", ix, iy, iz));
    return iz == 0 ? barrel.hashed() : ecal::barrel_count + endcap.hashed();
  }

  void set(int crystal, std::span<const float> values, const Fail& fail) {
    if (!spec().by_crystal) fail(fmt::format("the table of {} is by subdetector, not by crystal", spec().meaning));
    if (is_given_[crystal] && !std::ranges::equal(values, table_.of(crystal))) {
      fail(fmt::format("crystal {} comes again, with other values", ecal::raw_ids()[crystal]));
    }
    is_given_[crystal] = true;
    table_.set(crystal, values);
  }

  /// Replaces the values from `first` on.
  void set(ecal::Subdetector part, std::size_t first, std::span<const float> values) {
    std::vector<float> row(table_.of(part).begin(), table_.of(part).end());
    std::ranges::copy(values, &row.at(first));
    table_.set(part, row);
    const auto border = is_given_.begin() + ecal::barrel_count;
    std::fill(part == ecal::Subdetector::barrel ? is_given_.begin() : border,
              part == ecal::Subdetector::barrel ? border : is_given_.end(), true);
  }

  /// Unix seconds, or a time in the form of an event's.
  void add_time(std::uint64_t time) { times_.push_back(time >> 32U == 0 ? time << 32U : time); }
  [[nodiscard]] bool has_times() const { return !times_.empty(); }

  EcalFileContent finish(const Fail& fail) {
    if (has_times() && times_.size() != table_.times.size()) {
      fail(fmt::format("it has times for {} regions, not {}", times_.size() / ecal::laser_points,
                       table_.times.size() / ecal::laser_points));
    }
    if (has_times()) table_.times = times_;
    const auto crystals = static_cast<int>(std::count(is_given_.begin(), is_given_.end(), true));
    if (crystals == 0) fail(fmt::format("it has no {}", spec().meaning));
    return {crystals, has_times()};
  }

 private:
  ecal::Constants& table_;
  std::vector<bool> is_given_ = std::vector<bool>(ecal::crystal_count);
  std::vector<std::uint64_t> times_;
};

void read_ecal_xml(const std::filesystem::path& path, std::string_view text, EcalTableBuilder& builder);

}  // namespace fedreco::io
