#define FEDRECO_ROLLED_ON_GPU

#include "ecal/refit.hpp"

namespace fedreco::ecal {

void refit_in_double(const ExecSpace& exec, DeviceView<const Digi> digis, const Calibration& calibration,
                     DeviceView<Amplitude> amplitudes, DeviceView<const Precision> precisions, Workspace& workspace) {
  // These digis are rare, so they are listed first. Otherwise most warps would fit one digi while 31 lanes wait.
  // chosen(size) holds the length of the list.
  const int size = static_cast<int>(digis.size());
  const auto chosen = workspace.take<int>(size + 1);
  launch_scan(
      "fedreco::ecal::multifit::list_refits", range(exec, size + 1), KOKKOS_LAMBDA(int i, int& count, bool is_final) {
        const bool is_chosen = i < size && precisions(i) == Precision::in_double;
        if (is_final && is_chosen) chosen(count) = i;
        if (is_final && i == size) chosen(size) = count;
        count += is_chosen ? 1 : 0;
      });
  launch(
      "fedreco::ecal::multifit::double", range(exec, size), KOKKOS_LAMBDA(int k) {
        if (k < chosen(size)) fit_in_double(digis(chosen(k)), calibration, amplitudes(chosen(k)));
      });
}

}  // namespace fedreco::ecal
