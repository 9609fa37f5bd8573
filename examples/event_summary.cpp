// Reconstructs a raw file in memory, and prints each event's tracks and ECAL energy.
// usage: event_summary raw.h5 [conditions.h5]

#include <fedreco/fedreco.hpp>
#include <iostream>
#include <numeric>

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: event_summary raw.h5 [conditions.h5]\n";
    return 2;
  }
  try {
    const fedreco::Options options{.conditions = argc > 2 ? argv[2] : "", .steps = {"tracks", "ecal"}};
    fedreco::reconstruct(argv[1], options, [](const fedreco::Event& event) {
      const auto energies = event.column<float>("ecal/rechits", "energy");
      std::cout << "event " << event.run() << ':' << event.lumi() << ':' << event.number() << " has "
                << event.column<float>("pixel/tracks", "pt").size() << " tracks and "
                << std::accumulate(energies.begin(), energies.end(), 0.0) << " GeV in the ECAL\n";
    });
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
