#pragma once

// The two steps from the fragments of a block to its channels.

#include "daq/check.hpp"
#include "hcal/collections.hpp"
#include "hcal/raw/boards.hpp"
#include "hcal/raw/routes.hpp"

namespace fedreco::hcal {

/// Finds the boards of each fragment. With `check_crc`, it also checks the CRC-32s of the AMC13 and of each board.
DeviceView<Boards> frame_boards(const ExecSpace& exec, const daq::CheckedBlock& block, bool check_crc,
                                Workspace& workspace);

/// The channels of all events of a block.
struct Unpacked {
  DeviceView<const Channel> channels;
  DeviceView<const std::int64_t> offsets;  ///< The first channel of each event, then the number of channels.
};

/// Which of the optional collections the job stores.
struct Kept {
  bool digis = true;
  bool samples = true;
};

/// Makes hcal/umnio and hcal/errors. It also makes hcal/digis and hcal/samples if they are kept.
Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, DeviceView<Boards> boards, const Routes& routes,
                Kept kept, Workspace& workspace);

}  // namespace fedreco::hcal
