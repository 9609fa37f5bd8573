#define FEDRECO_ROLLED_ON_GPU

#include "ecal/refit.hpp"

namespace fedreco::ecal {

void refit_in_double(const ExecSpace& exec, std::span<const Digi> digis, const Calibration& calibration,
                     std::span<Amplitude> amplitudes, std::span<const Precision> precisions) {
  Kokkos::parallel_for(
      "fedreco::ecal::multifit::double", range(exec, digis.size()), KOKKOS_LAMBDA(int i) {
        if (precisions[i] == Precision::in_double) fit_in_double(digis[i], calibration, amplitudes[i]);
      });
}

}  // namespace fedreco::ecal
