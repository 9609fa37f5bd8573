// Reconstructs FED fragments that are in memory, and runs its own Kokkos kernel on the pixel clusters where they are.
// usage: cluster_charge raw.bin
// Make the input with: fedreco simulate --events 20 -o raw.h5 && fedreco export raw.h5 --format pixeltrack -o folder

#include <cstring>
#include <fedreco/fedreco.hpp>
#include <fstream>
#include <iostream>
#include <iterator>

namespace {

/// Your program gets its fragments in its own way. In a raw.bin, each event starts with its number of FEDs, and each
/// FED with its id and its size in bytes.
std::vector<fedreco::FedEvent> events_in(std::span<const std::byte> rest) {
  const auto take = [&](std::size_t size) {
    if (size > rest.size()) throw std::runtime_error("the file ends within an event");
    rest = rest.subspan(size);
    return std::span(rest.data() - size, size);
  };
  const auto next_number = [&] {
    std::uint32_t number = 0;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  };
  std::vector<fedreco::FedEvent> events;
  while (!rest.empty()) {
    fedreco::FedEvent event{.run = 1, .lumi = 1, .number = events.size() + 1};
    event.source = fedreco::FedEvent::Source::simulated_by_fedreco;
    for (std::uint32_t feds = next_number(); feds > 0; --feds) {
      const auto fed = static_cast<std::uint16_t>(next_number());
      event.fragments.push_back({fed, take(next_number())});
    }
    events.push_back(event);
  }
  return events;
}

/// A team of threads adds up the charge of each event's clusters. On a GPU the clusters never leave the device.
Kokkos::View<std::uint64_t*> charge_per_event(const fedreco::Columns& columns) {
  const fedreco::DeviceColumn<std::int64_t> offsets = columns.device<std::int64_t>("pixel/clusters", "offsets");
  const fedreco::DeviceColumn<std::uint32_t> charge = columns.device<std::uint32_t>("pixel/clusters", "charge");
  const Kokkos::View<std::uint64_t*> sums("example::sums", columns.events());
  using Teams = Kokkos::TeamPolicy<>;
  Kokkos::parallel_for(
      "example::charge_per_event", Teams(static_cast<int>(columns.events()), Kokkos::AUTO),
      KOKKOS_LAMBDA(const Teams::member_type& team) {
        const int event = team.league_rank();
        std::uint64_t sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, offsets(event), offsets(event + 1)),
            [&](std::int64_t cluster, std::uint64_t& part) { part += charge(cluster); }, sum);
        if (team.team_rank() == 0) sums(event) = sum;
      });
  return sums;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  if (!file) {
    std::cerr << "usage: cluster_charge raw.bin\n";
    return 2;
  }
  try {
    const std::vector<char> data(std::istreambuf_iterator<char>(file), {});
    fedreco::Reconstructor reconstructor({.steps = {"pixel"}});
    const fedreco::Columns columns = reconstructor.process(events_in(std::as_bytes(std::span(data))));
    const auto sums = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), charge_per_event(columns));
    for (std::size_t i = 0; i < columns.events(); ++i)
      std::cout << "event " << columns.event(i).number() << " has " << sums(i) << " electrons in clusters\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
