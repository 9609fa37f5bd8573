#pragma once

#include "detectors/ecal/table_files.hpp"
#include "io/text/plausibility.hpp"

namespace fedreco::io {

/// Fills a blank table, and refuses values that are not plausible. The text reader and the XML reader both use it.
class EcalTableBuilder {
 public:
  explicit EcalTableBuilder(ecal::Constant constant);

  [[nodiscard]] const ecal::ConstantSpec& spec() const { return table_.spec(); }
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(spec().width); }
  /// Reads a row's value number `place`, counted from 0, and checks its range.
  [[nodiscard]] float number(std::string_view text, std::string_view what, std::size_t place, const Fail& fail) const;

  /// Returns the crystal's dense index. For the barrel, pass ieta, iphi and 0.
  static int crystal_at(int ix, int iy, int iz, const Fail& fail);

  void set(int crystal, std::span<const float> values, const Fail& fail);
  /// Replaces the values from `first` on.
  void set(ecal::Subdetector part, std::size_t first, std::span<const float> values, const Fail& fail);

  /// `time` is in Unix seconds, or in the form of an event's time (seconds << 32 | microseconds).
  void add_time(std::uint64_t time) { table_.times.push_back(time >> 32U == 0 ? time << 32U : time); }
  [[nodiscard]] bool has_times() const { return !table_.times.empty(); }

  [[nodiscard]] ecal::Constants finish(const Fail& fail);

 private:
  void judge(std::span<const float> row, std::size_t crystals, const Fail& fail);

  ecal::Constants table_;
  UsualValues usual_;
  bool has_values_ = false;
};

void read_ecal_xml(const std::filesystem::path& path, std::string_view text, EcalTableBuilder& builder);

}  // namespace fedreco::io
