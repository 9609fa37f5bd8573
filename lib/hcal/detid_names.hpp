#pragma once

#include <cstdint>
#include <string_view>

namespace fedreco::hcal {

/// Returns the detector id for the four columns that name a channel in a text file, or 0 for a channel that is known to
/// be unconnected. Throws InputError if there is no such channel.
std::uint32_t detid_of(std::string_view subdetector, int ieta, int iphi, int depth);

}  // namespace fedreco::hcal
