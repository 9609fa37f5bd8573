#include "sim/hcal_response.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "calo/hcal_grid.hpp"

namespace fedreco::sim {
namespace {

using hcal::Cell;

constexpr int sample_count = 8;
constexpr int soi = 3;

constexpr double suppression_sigmas = 1;
constexpr double time_spread_ns = 1;

/// Draws the number of photoelectrons for an expected charge, and returns their charge. The pulse keeps its shape.
double with_photostatistics(double charge, const Cell& cell, Random& random) {
  const double mean = charge / cell.fc_per_photoelectron;
  return cell.fc_per_photoelectron *
         (mean < 30 ? random.poisson(mean) : std::max(mean + std::sqrt(mean) * random.normal(), 0.0));
}

/// The charge in each sample, summed over the pulses of all bunch crossings.
std::array<double, sample_count> pulse_train(const std::array<double, sample_count>& charges,
                                             const hcal::HostCalibration& calibration, Random& random) {
  const hcal::PulseTables& pulse = calibration.pulses.at(1);
  const float peak_share = pulse.by_delay[hcal::PulseTables::origin];
  std::array<double, sample_count> train{};
  for (int crossing = 0; crossing < sample_count; ++crossing) {
    if (charges[crossing] == 0) continue;
    const double delay =
        hcal::time_slew(static_cast<float>(charges[crossing] * peak_share), calibration.settings.slew) +
        time_spread_ns * random.normal();
    for (int i = std::max(crossing - 1, 0); i < sample_count; ++i) {
      const double place = hcal::PulseTables::origin + delay - hcal::sample_ns * (i - crossing);
      const auto bin = static_cast<std::size_t>(place);
      train[i] += charges[crossing] * std::lerp(double{pulse.by_delay.at(bin)}, double{pulse.by_delay.at(bin + 1)},
                                                place - std::floor(place));
    }
  }
  return train;
}

/// Returns false if zero suppression drops the channel.
bool digitise_sipm(const std::array<double, sample_count>& train, const Cell& cell, hcal::ChannelData& data,
                   Random& random) {
  std::array<double, sample_count> above_plain{};
  // The weight with which the noise of the previous sample enters each sample.
  const double shared = std::sqrt((1 - std::sqrt(1 - 4 * cell.noise_correlation * cell.noise_correlation)) / 2);
  double earlier = random.normal();
  double in_window = 0;
  for (int i = 0; i < sample_count; ++i) {
    const int capid = (data.first_capid + i) % hcal::capid_count;
    const double own = random.normal();
    const double noise =
        cell.width[capid] * (shared * std::exchange(earlier, own) + std::sqrt(1 - shared * shared) * own);
    const double signal = train[i] + noise;
    above_plain[i] = signal + cell.pedestal[capid] - cell.plain_pedestal[capid];
    if (i == soi || i == soi + 1) in_window += signal;
  }
  if (in_window < suppression_sigmas * std::sqrt(2.0) * cell.width[0]) return false;
  const double photoelectrons = std::reduce(&above_plain[soi], &above_plain[soi + 3]) / cell.fc_per_photoelectron;
  double loss = 1;
  for (int round = 0; round < 6; ++round) {
    const double fired = photoelectrons / loss;
    loss = cell.nonlinearity[0] + fired * (cell.nonlinearity[1] + fired * cell.nonlinearity[2]);
  }
  for (int i = 0; i < sample_count; ++i) {
    const int capid = (data.first_capid + i) % hcal::capid_count;
    data.adcs.push_back(qie_code(above_plain[i] / loss + cell.plain_pedestal[capid], cell, capid));
  }
  return true;
}

/// The Cherenkov light of HF arrives within one sample.
void digitise_anode(double gev, const Cell& cell, hcal::ChannelData& data, Random& random) {
  constexpr double tdc_threshold_fc = 20;
  data.soi = 1;
  for (int i = 0; i < 3; ++i) {
    const int capid = (data.first_capid + i) % hcal::capid_count;
    const double charge = i == data.soi ? gev / cell.gain[capid] : 0;
    data.adcs.push_back(qie_code(cell.pedestal[capid] + cell.width[capid] * random.normal() + charge, cell, capid));
    if (charge > tdc_threshold_fc) data.soi_tdc = std::clamp(static_cast<int>(12 + 2 * random.normal()), 0, 49);
  }
}

}  // namespace

/// The chip takes the lowest range that holds the charge.
std::uint8_t qie_code(double charge, const Cell& cell, int capid) {
  const int codes = 1 << hcal::mantissa_bits(cell.chip);
  for (int range = 0; range < hcal::qie_ranges; ++range) {
    const auto bins = std::span(hcal::qie_bins(cell.chip)).subspan(range * codes, codes);
    const auto [offset, slope] = cell.ranges[Cell::range_index(range, capid)];
    const double nominal = charge * slope + offset;
    const auto bin =
        std::ranges::partition_point(bins, [&](hcal::QieBin own) { return own.centre + own.step / 2 < nominal; });
    if (bin != bins.end()) return static_cast<std::uint8_t>(range * codes + (bin - bins.begin()));
  }
  return static_cast<std::uint8_t>(hcal::code_count(cell.chip) - 1);
}

HcalResponse::HcalResponse(const hcal::Conditions& conditions) : calibration_(conditions, {}) {}

void HcalResponse::fill_board(hcal::BoardData& board, const Crossings& crossings, TrueEnergies& truth,
                              Random& random) const {
  using Kind = hcal::Route::Kind;
  const auto routes = calibration_.routes_of(hcal::Address::board_index(board.crate, board.slot));
  const int first_capid = random.below(hcal::capid_count);
  std::map<int, double> tubes;  // For each tube, the energy of its second anode.
  for (int place = 0; place < hcal::Address::board_places / 2; ++place) {
    const hcal::Route route = routes[place];
    if (route.kind < Kind::central) continue;
    hcal::ChannelData data{.fibre = place / 8, .channel = place % 8, .soi = soi, .first_capid = first_capid};
    const auto id = hcal::CellId::of_raw(route.detid);
    const double gev = crossings.triggered.in_hcal(route.kind == Kind::forward ? id.tube().raw() : route.detid);
    if (route.kind == Kind::forward) {
      if (gev == 0) continue;
      const auto [tube, is_first] = tubes.try_emplace(route.cell / 2, gev * random.uniform(0.3, 0.7));
      if (is_first) truth.add(route.detid, gev);
      data.flavour = hcal::Flavour::forward;
      digitise_anode(is_first ? gev - tube->second : tube->second, calibration_.anodes[route.cell], data, random);
    } else {
      const Cell& cell = calibration_.sipm_cells[route.cell];
      std::array<double, sample_count> charges{};
      for (int crossing = 0; crossing < sample_count; ++crossing) {
        const hcal::CellId alike{id.subdetector, id.ieta, calo::covering_iphi(id.ring(), 1 + random.below(72)),
                                 id.depth};
        const double own = crossing == soi ? gev : crossings.other.in_hcal(alike.raw());
        if (own > 0) charges[crossing] = with_photostatistics(own / cell.gain[first_capid], cell, random);
      }
      data.flavour = hcal::subdetector_of(route.detid) == hcal::Subdetector::barrel ? hcal::Flavour::barrel
                                                                                    : hcal::Flavour::endcap;
      if (!digitise_sipm(pulse_train(charges, calibration_, random), cell, data, random)) continue;
      truth.add(route.detid, gev);
    }
    data.append_to(board.words);
  }
}

HcalEvent HcalResponse::event(const Crossings& crossings, Random& random) const {
  HcalEvent event;
  for (int place = 0; place < std::ssize(calibration_.boards); ++place) {
    if (calibration_.boards[place] != 0)
      event.boards.push_back({place / hcal::Address::slots, place % hcal::Address::slots});
  }
  std::ranges::stable_sort(event.boards, {},
                           [](const hcal::BoardData& board) { return hcal::usual_fed(board.crate, board.slot); });
  for (hcal::BoardData& board : event.boards) fill_board(board, crossings, event.truth, random);
  return event;
}

std::vector<daq::RawFragment> HcalEvent::fragments(const daq::EventHeader& header) const {
  std::vector<daq::RawFragment> packed;
  const auto fed_of = [](const hcal::BoardData& board) { return hcal::usual_fed(board.crate, board.slot); };
  for (auto first = boards.begin(); first != boards.end();) {
    const auto end = std::find_if(first, boards.end(),
                                  [&](const hcal::BoardData& board) { return fed_of(board) != fed_of(*first); });
    packed.push_back(hcal::pack(fed_of(*first), header, {first, end}));
    first = end;
  }
  return packed;
}

}  // namespace fedreco::sim
