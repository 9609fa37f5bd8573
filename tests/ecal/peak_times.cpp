#include "peak_times.hpp"

#include "ecal/reconstruct.hpp"

namespace fedreco::ecal {

std::vector<PeakTime> peak_times(const std::vector<Digi>& digis, const Conditions& conditions, const Tuning& tuning) {
  const ExecSpace exec;
  Arena device(Memory::device);
  Workspace workspace(tuning);
  const Calibration calibration = upload(exec, HostCalibration(conditions, {}), device);
  const auto times =
      workspace.to_host(exec, find_times(exec, make_resident(exec, device, digis), calibration, workspace));
  workspace.wait("fedreco::test::peak_times", exec);
  return {times.begin(), times.end()};
}

}  // namespace fedreco::ecal
