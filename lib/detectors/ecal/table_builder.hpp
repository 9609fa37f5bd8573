#pragma once

#include "detectors/ecal/table_files.hpp"
#include "io/text/plausibility.hpp"

namespace fedreco::io {

/// What the readers of the text and XML forms share: it fills a blank table with plausible values.
class EcalTableBuilder {
 public:
  explicit EcalTableBuilder(ecal::Constant constant);

  [[nodiscard]] const ecal::ConstantSpec& spec() const { return table_.spec(); }
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(spec().width); }
  /// The value for that place in a row.
  [[nodiscard]] float number(std::string_view text, std::string_view what, std::size_t place, const Fail& fail) const;

  /// The dense index. The barrel has ieta, iphi and 0.
  static int crystal_at(int ix, int iy, int iz, const Fail& fail);

  void set(int crystal, std::span<const float> values, const Fail& fail);
  /// Replaces the values from `first` on.
  void set(ecal::Subdetector part, std::size_t first, std::span<const float> values, const Fail& fail);

  /// Unix seconds, or a time in the form of an event's.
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
