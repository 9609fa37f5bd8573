#pragma once

// The HCAL's kernels, in the order in which they run.

#include "daq/check.hpp"
#include "hcal/channel.hpp"
#include "hcal/collections.hpp"
#include "hcal/raw/boards.hpp"

namespace fedreco::hcal {

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device);

/// The boards of each fragment, with both CRC-32s checked if asked.
std::span<Boards> frame_boards(const ExecSpace& exec, const daq::CheckedBlock& block, bool check_crc,
                               Workspace& workspace);

/// In device memory.
struct Unpacked {
  std::span<const Channel> channels;
  std::span<const std::int64_t> offsets;  ///< The first channel of each event, then their number.
};

struct Kept {
  bool digis = true;
  bool samples = true;
};

/// Makes hcal/umnio, hcal/errors, and those that are kept of hcal/digis and hcal/samples.
Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, std::span<Boards> boards, const Routes& routes,
                Kept kept, Workspace& workspace);

/// Makes hcal/rechits.
void build_hits(const ExecSpace& exec, const Unpacked& unpacked, const Calibration& calibration, Workspace& workspace);

}  // namespace fedreco::hcal
