// The rules of docs/algorithms.md, written the slow and obvious way.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "pixel/results.hpp"
#include "sim/pixel_detector.hpp"

namespace fedreco::pixel {
namespace {

template <class Row>
void expect_same_rows(const char* what, const std::vector<Row>& found, const std::vector<Row>& expected) {
  EXPECT_EQ(found.size(), expected.size()) << what;
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i)
    ASSERT_EQ(found[i], expected[i]) << what << ", row " << i;
}

using Place = std::tuple<int, int, int>;  // module, col, row

std::vector<Place> flood(const Place& seed, std::set<Place>& unvisited) {
  std::vector<Place> members{seed};
  unvisited.erase(seed);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const auto [module, col, row] = members[i];
    for (int c = col - 1; c <= col + 1; ++c) {
      for (int r = row - 1; r <= row + 1; ++r) {
        if (unvisited.erase({module, c, r}) != 0) members.emplace_back(module, c, r);
      }
    }
  }
  return members;
}

/// Adds the pixels that dilation by the square and erosion by the cross give, in the modules that are morphed.
std::set<Place> morphed(std::set<Place> pixels) {
  std::set<Place> dilated;
  for (const auto& [module, col, row] : pixels) {
    const int position = module % 8 + 1;
    const bool is_outermost = position == 1 || position == 8;
    const bool is_chosen = is_outermost || (module < 96 && (position == 2 || position == 7));
    if (module >= 320 || !is_chosen) continue;
    for (int k = 0; k < 9; ++k) dilated.emplace(module, col + k / 3 - 1, row + k % 3 - 1);
  }
  for (const auto& [module, col, row] : dilated) {
    if (dilated.contains({module, col - 1, row}) && dilated.contains({module, col + 1, row}) &&
        dilated.contains({module, col, row - 1}) && dilated.contains({module, col, row + 1})) {
      pixels.emplace(module, col, row);
    }
  }
  return pixels;
}

/// Each step is rounded to float through memory, whatever the compiler's flags.
int electrons(const Gains& gains, int module, int cell, int adc) {
  const auto rounded = [](float value) {
    const volatile float stored = value;
    return stored;
  };
  const GainScale& s = gains.scale;
  const float gain = rounded(static_cast<float>(gains.gain_codes[cell]) * s.gain_step) + s.min_gain;
  const float pedestal = rounded(static_cast<float>(gains.pedestal_codes[cell]) * s.pedestal_step) + s.min_pedestal;
  const float vcal = rounded(static_cast<float>(adc) * gain) - rounded(pedestal * gain);
  const float charge =
      module < 96 ? rounded(vcal * s.layer1_factor) + s.layer1_offset : rounded(vcal * s.factor) + s.offset;
  return static_cast<int>(std::clamp(std::trunc(charge), 100.0F, 65535.0F));
}

int status_type(std::uint32_t word, bool link_cabled) {
  const std::uint32_t roc = word >> 21U & 31U;
  const std::uint32_t trailer = word >> 8U & 15U;
  if (roc == 25) return link_cabled ? 25 : 0;
  if (roc == 28 || roc == 31) return static_cast<int>(roc);
  if (roc == 29) return (word >> 20U & 1U) != 0 ? 29 : 0;
  if (roc == 30 && trailer == 8) return 30;
  return roc == 30 && trailer == 1 ? 40 : 0;
}

/// The rows and columns of ROCs of a Phase-0 module.
std::pair<int, int> phase0_size(std::uint32_t detid) {
  if ((detid >> 25U & 7U) == 1) {
    const std::uint32_t quarter = 2 + 3 * (detid >> 16U & 15U);
    const bool is_half = std::set{quarter, quarter + 1, 3 * quarter, 3 * quarter + 1}.contains(detid >> 8U & 255U);
    return {is_half ? 1 : 2, 8};
  }
  const std::vector<std::vector<std::pair<int, int>>> panels{{{1, 2}, {2, 3}, {2, 4}, {1, 5}},
                                                             {{2, 3}, {2, 4}, {2, 5}}};
  return panels.at((detid >> 8U & 3U) - 1).at((detid >> 2U & 63U) - 1);
}

/// The module's row and column of a ROC's pixel.
std::pair<int, int> phase0_place(const CabledRoc& roc, int r, int c) {
  const auto [rows, n] = phase0_size(roc.detid);
  const int k = roc.roc_in_module;
  if (n == 2) return {r, 52 * k + 51 - c};
  const bool starts_upper =
      rows == 1 || ((roc.detid >> 25U & 7U) == 1 ? (roc.detid >> 2U & 63U) > 4 : (roc.detid >> 8U & 3U) == 1);
  if (starts_upper == (k < n)) return {80 * rows - 1 - r, 52 * (k % n) + c};
  return {r, 52 * (n - k % n) - 1 - c};
}

class Unpacker {
 public:
  explicit Unpacker(const Detector& detector)
      : gains_(detector.gains), is_phase0_(detector.cabling.layout().phase == Phase::zero) {
    for (const CabledRoc& roc : detector.cabling.rocs) rocs_[{roc.fed, roc.link, roc.roc}] = &roc;
  }

  void add(int fed, std::uint32_t word) {
    const int link = static_cast<int>(word >> 26U);
    const int number = static_cast<int>(word >> 21U & 31U);
    const CabledRoc* first = rocs_[{fed, link, 1}];
    const CabledRoc* roc = rocs_[{fed, link, number}];
    const auto record = [&](int type, const CabledRoc* blamed) {
      if (type != 0) errors.push_back({fed, type, blamed != nullptr ? blamed->detid : 0xFFFFFFFF, word});
    };
    if (word == 0) return;
    if (is_phase0_ && (number >= 25 || roc == nullptr)) {
      add_phase0_error(fed, word);
    } else if (number >= 25) {
      record(status_type(word, first != nullptr), first);
    } else if (first == nullptr) {
      record(35, nullptr);
    } else if (roc == nullptr) {
      record(36, first);
    } else if (!roc->bad && !add_pixel(*roc, static_cast<int>(word & 0x1FFFFFU))) {
      record(37, roc);
    }
  }

  std::vector<CalibratedDigi> digis;
  std::vector<ErrorRow> errors;

 private:
  void add_phase0_error(int fed, std::uint32_t word) {
    int type = std::max(static_cast<int>(word >> 21U & 31U), 24);
    int link = static_cast<int>(word >> 26U);
    if (type == 26 || type == 27 || (type == 29 && (word >> 20U & 1U) != 0)) return;
    if (type == 29)
      link = (word & 31U) == 0
                 ? 0
                 : std::array{0, 4, 9, 13, 18, 22, 27, 31}.at(word >> 8U & 7U) + std::countr_zero(word) + 1;
    if (type == 30 && std::set{4U, 9U}.contains(word >> 8U & 15U)) type = 40;
    const CabledRoc* first = rocs_[{fed, link, 1}];
    const bool is_blamed = type != 28 && first != nullptr && (first->detid >> 25U & 7U) == 1;
    errors.push_back({fed, type == 24 ? 36 : type, is_blamed ? first->detid : 0xFFFFFFFF, word});
  }

  bool add_pixel(const CabledRoc& roc, int word) {
    const bool barrel = (roc.detid >> 25U & 7U) == 1;
    const bool layer1 = !is_phase0_ && barrel && (roc.detid >> 20U & 15U) == 1;
    const int pixel = word / 256 % 256;
    const int r = layer1 ? word / 256 % 128 : 80 - pixel / 2;
    const int c = layer1 ? word / 32768 : 2 * (word / 65536) + pixel % 2;
    if (r < 0 || r > 79 || c > 51) return false;
    const bool plus_z = barrel && (roc.detid >> 2U & 1023U) > 4;
    const bool upper = layer1 || plus_z ? roc.roc_in_module < 8 : roc.roc_in_module >= 8;
    const auto [row, col] = is_phase0_ ? phase0_place(roc, r, c)
                            : upper    ? std::pair(159 - r, 52 * (roc.roc_in_module % 8) + c)
                                       : std::pair(r, 415 - 52 * (roc.roc_in_module % 8) - c);
    const int cell = 832 * roc.module + 2 * col + row / 80;
    if (gains_.pedestal_codes[cell] >= 254) return true;
    digis.push_back({roc.module, static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(col),
                     static_cast<std::uint16_t>(electrons(gains_, roc.module, cell, word % 256)),
                     static_cast<std::uint8_t>(word % 256)});
    return true;
  }

  const Gains& gains_;
  bool is_phase0_;
  std::map<std::tuple<int, int, int>, const CabledRoc*> rocs_;
};

}  // namespace

void expect_same(const EventResult& found, const EventResult& expected) {
  expect_same_rows("digis", found.digis, expected.digis);
  expect_same_rows("clusters", found.clusters, expected.clusters);
  expect_same_rows("modules", found.modules, expected.modules);
  expect_same_rows("errors", found.errors, expected.errors);
}

const Detector& Detector::builtin() {
  static const Detector detector{sim::pixel_cabling(), sim::pixel_gains(), {}};
  return detector;
}

const Detector& Detector::builtin_phase0() {
  static const Detector detector{sim::pixel_cabling(phase0), sim::pixel_gains(phase0), {4000, 4000}};
  return detector;
}

EventResult model::cluster(const std::vector<CalibratedDigi>& digis, Thresholds thresholds, bool morphing,
                           bool is_phase0) {
  std::map<Place, std::vector<CalibratedDigi>> copies;
  for (const CalibratedDigi& digi : digis) {
    if (digi.module != CalibratedDigi::invalid_module) copies[{digi.module, digi.col, digi.row}].push_back(digi);
  }
  std::map<int, ModuleRow> modules;
  std::map<Place, DigiRow> rows;
  std::set<Place> unvisited;
  for (const auto& [place, same] : copies) {
    const CalibratedDigi& digi = same.front();
    ModuleRow& module = modules.try_emplace(digi.module, ModuleRow{digi.module, -1, 0, 0}).first->second;
    if (same.size() > 1) {
      module[3] += std::ssize(same);
    } else {
      rows[place] = {digi.module, digi.row, digi.col, digi.adc, digi.electrons, -1};
      if (!is_phase0 || digi.electrons >= 1000) unvisited.insert(place);
    }
  }

  EventResult result;
  if (morphing) unvisited = morphed(unvisited);
  for (const auto& [seed, row] : rows) {
    if (!unvisited.contains(seed)) continue;
    std::vector<Place> members = flood(seed, unvisited);
    std::erase_if(members, [&](const Place& place) { return !rows.contains(place); });
    const int module = std::get<0>(seed);
    ClusterRow cluster{module, std::ssize(members), 0, 999, 0, 999, 0};
    for (const Place& place : members) {
      const DigiRow& digi = rows[place];
      cluster = {module,
                 cluster[1],
                 std::min<std::int64_t>(cluster[2] + digi[4], 0xFFFFFFFF),
                 std::min(cluster[3], digi[1]),
                 std::max(cluster[4], digi[1]),
                 std::min(cluster[5], digi[2]),
                 std::max(cluster[6], digi[2])};
    }
    if (cluster[2] < (module < (is_phase0 ? 160 : 96) ? thresholds.layer1 : thresholds.other)) continue;
    for (const Place& place : members) rows[place][5] = std::ssize(result.clusters);
    if (modules[module][2]++ == 0) modules[module][1] = std::ssize(result.clusters);
    result.clusters.push_back(cluster);
  }
  for (const auto& [place, row] : rows) result.digis.push_back(row);
  for (const auto& [index, row] : modules) result.modules.push_back(row);
  return result;
}

EventResult model::reconstruct(const Fragments& event, const Detector& detector) {
  Unpacker unpacker(detector);
  for (const daq::RawFragment& fragment : event) {
    for (std::size_t at = 8; at + 8 < fragment.bytes.size(); at += 4)
      unpacker.add(fragment.fed, load<std::uint32_t>(fragment.bytes, at));
  }
  EventResult result =
      cluster(unpacker.digis, detector.thresholds, detector.morphing, detector.cabling.layout().phase == Phase::zero);
  result.errors = unpacker.errors;
  return result;
}

}  // namespace fedreco::pixel
