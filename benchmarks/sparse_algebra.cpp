// Compares Kokkos Kernels' sparse graph and sparse product with code that is written by hand, on one CPU thread.

#include <KokkosSparse_spmv.hpp>

#include "calo/towers.hpp"
#include "calo_events.hpp"
#include "rounds.hpp"

namespace fedreco::benchmark {
namespace {

using namespace calo;

/// Adds up the energies around each hit, with the neighbours from `visit_steps(stencil, visit)`.
template <class VisitSteps>
__attribute__((noinline)) float sum_around(const EventHits& hits, const HostCells& cells,
                                           std::span<const float> energies, VisitSteps visit_steps) {
  float total = 0;
  for (const HitRow& hit : hits) {
    const int place = ecal::place_of(hit.detid);
    float around = 0;
    visit_steps(cells.cuts[place].stencil, [&](int step) { around += energies[place + step]; });
    total += around;
  }
  return total;
}

bool time_graph(const CaloEvents& events, Rounds& figures) {
  static const HostCells cells = Detector().cells(Calorimeter::ecal);
  Arena memory(Memory::device);
  const Graph graph = upload(ExecSpace(), cells.neighbours, memory);
  const std::vector<float> energies(ecal::grid_places, 1);
  const auto in_graph = [&](int stencil, auto visit) {
    const auto row = graph.rowConst(stencil);
    for (int i = 0; i < row.length; ++i) visit(row(i));
  };
  const auto by_hand = [starts = cells.neighbours.starts.data(), steps = cells.neighbours.columns.data()](int stencil,
                                                                                                          auto visit) {
    for (int i = starts[stencil]; i < starts[stencil + 1]; ++i) visit(steps[i]);
  };
  std::array<double, 2> seconds{};
  std::array<float, 2> sums{};
  for (int repeat = 0; repeat < 40; ++repeat) {
    const Stopwatch watch;
    for (const EventHits& hits : events.ecal)
      sums.at(repeat % 2) +=
          repeat % 2 == 0 ? sum_around(hits, cells, energies, in_graph) : sum_around(hits, cells, energies, by_hand);
    seconds.at(repeat % 2) += watch.seconds();
  }
  figures.add("StaticCrsGraph's time divided by that of plain arrays", seconds[0] / seconds[1]);
  return sums[0] == sums[1];
}

/// The product needs dense vectors: one for the energies, and three for the direction of the crystals' energy.
bool time_product(CaloEvents& events, Rounds& figures) {
  static const HostTowers towers = Detector().towers();
  const ExecSpace exec;
  Arena memory(Memory::device);
  const Matrix matrix = upload(exec, towers, memory).matrix;
  const Kokkos::View<float**, Kokkos::LayoutRight, Device> cells("cells", matrix.numCols(), 4);
  const Kokkos::View<float**, Kokkos::LayoutRight, Device> sums("sums", matrix.numRows(), 4);
  const auto set_cells = [&](std::size_t event, float scale) {
    for (const HitRow& hit : events.ecal[event]) {
      if (std::abs(hit.energy) < least_in_tower(hit.detid)) continue;
      const int place = ecal::place_of(hit.detid);
      const Point centre = towers.crystals[place].shower_centre * (scale * std::max(hit.energy, 0.0F));
      for (int i = 0; const float value : {scale * hit.energy, centre.x, centre.y, centre.z}) cells(place, i++) = value;
    }
    for (const HitRow& hit : events.hcal[event]) {
      const int place = hcal_place_of(hit.detid);
      if (hit.energy >= towers.cells[place].threshold) cells(ecal::grid_places + place, 0) = scale * hit.energy;
    }
  };
  const Stopwatch watch;
  for (std::size_t event = 0; event < events.ecal.size(); ++event) {
    set_cells(event, 1);
    KokkosSparse::spmv(exec, "N", 1.0F, matrix, cells, 0.0F, sums);
    set_cells(event, 0);
  }
  const double theirs = watch.seconds();
  events.runner.timers = {};
  events.runner.process(events.input);
  figures.add("spmv's time divided by that of the whole step 'towers'",
              theirs / seconds_in(events.runner.timers, "towers"));

  float surplus = 0;
  for (int row = 1; row < matrix.numRows(); row += 2) surplus += sums(row, 0);
  for (const float had : events.runner.values<float>("calo/towers", "had", events.ecal.size() - 1)) surplus -= had;
  return std::abs(surplus) < 1;
}

}  // namespace

bool run_sparse_algebra(int rounds) {
  CaloEvents events(16);
  Rounds figures;
  bool agree = true;
  for (int round = 0; round < rounds; ++round)
    agree = time_graph(events, figures) && time_product(events, figures) && agree;
  fmt::print("Kokkos Kernels' sparse types, on events at pile-up 60\n");
  figures.print();
  return agree;
}

}  // namespace fedreco::benchmark
