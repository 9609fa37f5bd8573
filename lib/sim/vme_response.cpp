#include "sim/vme_response.hpp"

#include <algorithm>

#include "daq/detectors.hpp"
#include "hcal/vme/htr_format.hpp"

namespace fedreco::sim {
namespace {

using hcal::Subdetector;

hcal::Conditions run1_hcal_conditions() {
  hcal::Conditions conditions;
  conditions.map = hcal::ElectronicsMap::from_run1_rules();
  conditions.has_outer_sipms = false;
  return conditions;
}

/// The share of the cells without a signal that is read out. It gives about as many channels at pile-up 12 as a
/// recorded event of 2011 has.
constexpr double noise_chance = 0.035;

/// A primitive has four samples, and counts the energy in steps of 0.5 GeV.
hcal::ChannelData trigger_primitive(hcal::VmeAddress address, double gev) {
  const auto count = static_cast<std::uint8_t>(std::min(2 * gev, 255.0));
  return {.flavour = hcal::Flavour::trigger,
          .fibre = address.fibre,
          .channel = address.channel,
          .adcs = {0, 0, count, 0},
          .soi = 2};
}

}  // namespace

VmeResponse::VmeResponse() : calibration_(run1_hcal_conditions(), {}) {}

double VmeResponse::share_in(int samples_after_soi, double charge, Subdetector part) const {
  if (part == Subdetector::forward) return samples_after_soi == 0 ? 1 : 0;
  if (samples_after_soi < -1) return 0;
  // The pulse arrives at the phase that the containment correction assumes.
  constexpr double lead_of_tables = 1.5;
  static const hcal::Slew slew = hcal::window_sum(Subdetector::barrel, {}, hcal::hpd_shape_number, 0).slew;
  const double delay = (part == Subdetector::outer ? hcal::outer_phase : hcal::Windows{}.central_phase) -
                       lead_of_tables + hcal::time_slew(static_cast<float>(charge), slew);
  return calibration_.pulses.front().by_delay.at(std::lround(hcal::PulseTables::origin + delay) -
                                                 hcal::sample_ns * samples_after_soi);
}

void VmeResponse::fill_htr(int dcc, hcal::HtrData& htr, const Deposits& deposits, TrueEnergies& truth,
                           Random& random) const {
  constexpr double least_trigger_gev = 0.7;
  const auto routes = calibration_.routes_of(hcal::VmeAddress::board_index(dcc, htr.spigot));
  const int first_capid = random.below(hcal::capid_count);
  for (int place = 0; place < hcal::VmeAddress::spigot_channels; ++place) {
    const auto address = hcal::VmeAddress::of_number(dcc, htr.spigot, place);
    const hcal::Route route = routes[address.place()];
    if (route.kind == hcal::Route::Kind::unmapped) continue;
    const Subdetector part = hcal::subdetector_of(route.detid);
    const bool is_forward = part == Subdetector::forward;
    htr.presamples = is_forward ? 2 : 4;
    htr.firmware_flavour = part == Subdetector::outer ? 0 : is_forward ? 8 : 1;
    const double gev = deposits.in_hcal(route.detid);
    if (gev == 0 && random.uniform() > noise_chance) continue;

    const hcal::Cell& cell = (is_forward ? calibration_.tubes : calibration_.summed_cells)[route.cell];
    const double charge = gev / cell.gain[0];
    // Flavour 5 needs an even number of samples.
    hcal::ChannelData data{.flavour = is_forward ? hcal::Flavour::long_qie8 : hcal::Flavour::qie8,
                           .fibre = address.fibre,
                           .channel = address.channel,
                           .first_capid = first_capid};
    for (int i = 0; i < (is_forward ? 5 : 10); ++i) {
      const int capid = (first_capid + i) % hcal::capid_count;
      const double noisy_pedestal = cell.pedestal[capid] + cell.width[capid] * random.normal();
      data.adcs.push_back(qie_code(noisy_pedestal + charge * share_in(i - htr.presamples, charge, part), cell, capid));
    }
    htr.channels.push_back(std::move(data));
    truth.add(route.detid, gev);

    const auto tower = hcal::VmeAddress::of_number(dcc, htr.spigot, place, true);
    if (gev > least_trigger_gev && routes[tower.place()].detid != 0)
      htr.channels.push_back(trigger_primitive(tower, gev));
  }
}

VmeEvent VmeResponse::event(const Crossings& crossings, Random& random) const {
  VmeEvent event{std::vector<std::vector<hcal::HtrData>>(hcal::VmeAddress::dccs), {}};
  for (int dcc = 0; dcc < std::ssize(event.dccs); ++dcc) {
    for (int spigot = 0; spigot < hcal::dcc_spigots; ++spigot) {
      if (calibration_.boards.at(hcal::VmeAddress::board_index(dcc, spigot)) == 0) continue;
      event.dccs[dcc].push_back({.spigot = spigot, .version = 5 + dcc % 2});
      fill_htr(dcc, event.dccs[dcc].back(), crossings.triggered, event.truth, random);
    }
  }
  return event;
}

std::vector<daq::RawFragment> VmeEvent::fragments(const daq::EventHeader& header) const {
  std::vector<daq::RawFragment> packed;
  packed.reserve(dccs.size());
  for (int fed = daq::first_vme_hcal_fed; const std::vector<hcal::HtrData>& htrs : dccs)
    packed.push_back(hcal::pack_vme(fed++, header, htrs));
  return packed;
}

}  // namespace fedreco::sim
