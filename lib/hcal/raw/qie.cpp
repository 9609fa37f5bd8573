#include "hcal/raw/qie.hpp"

#include <cmath>
#include <span>
#include <vector>

namespace fedreco::hcal {
namespace {

struct Run {
  int count;
  float width;
};

/// The distance from a bin's centre to the next. Where the bin width changes, it is taken from the side on which the
/// spacing stays regular.
float step_at(std::span<const QieBin> range, std::size_t code) {
  const auto rise = [&](std::size_t from) { return range[from + 1].centre - range[from].centre; };
  const std::size_t last = range.size() - 1;
  if (code == 0 || code == last - 1) return rise(code);
  if (code == 1 || code == last) return rise(code - 1);
  const float up = rise(code);
  const float down = rise(code - 1);
  if (std::abs(up - down) < 0.005F * (up + down)) return (up + down) / 2;
  return std::abs(rise(code + 1) - up) < std::abs(rise(code - 2) - down) ? up : down;
}

QieBins make_bins(const std::vector<Run>& runs, float growth, const std::array<float, qie_ranges>& starts) {
  QieBins bins{};
  std::size_t code = 0;
  float scale = 1;
  for (float edge : starts) {
    const std::size_t first = code;
    for (const Run run : runs) {
      for (int i = 0; i < run.count; ++i, edge += run.width * scale)
        bins.at(code++).centre = edge + run.width * scale / 2;
    }
    const auto range = std::span(bins).subspan(first, code - first);
    for (std::size_t i = 0; i < range.size(); ++i) range[i].step = step_at(range, i);
    scale *= growth;
  }
  return bins;
}

}  // namespace

const QieBins& qie_bins(Chip chip) {
  static const QieBins qie8 = make_bins({{15, 1}, {7, 2}, {4, 3}, {3, 4}, {3, 5}}, 5, {-1, 57, 347, 1797});
  static const QieBins later = make_bins({{16, 1}, {20, 2}, {21, 4}, {7, 8}}, 8, {-0.5F, 171.5F, 1547.5F, 12555.5F});
  return chip == Chip::qie8 ? qie8 : later;
}

}  // namespace fedreco::hcal
