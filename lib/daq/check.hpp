#pragma once

#include "core/workspace.hpp"
#include "daq/fed_block.hpp"

namespace fedreco::daq {

/// A block in device memory, with the faults of each fragment.
struct CheckedBlock : FedBlock {
  std::span<const Faults> faults;
};

struct Checks {
  bool crc = true;
  bool trigger_counters = true;  ///< Off where the fragments are not of one detector.
};

/// Copies a block from pinned memory to the device, and checks each fragment's header, trailer, trigger counter and,
/// if asked, CRC. A trigger counter is wrong unless more than half of the event's whole fragments share it.
CheckedBlock upload_and_check(const ExecSpace& exec, const FedBlock& pinned, Checks checks, Workspace& workspace);

}  // namespace fedreco::daq
