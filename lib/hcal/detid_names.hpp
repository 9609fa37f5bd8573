#pragma once

#include <cstdint>
#include <string_view>

namespace fedreco::hcal {

/// The detector id of the four columns that name a channel in a text file. 0 for one that is known to be
/// unconnected. Throws InputError if there is no such channel.
std::uint32_t detid_of(std::string_view subdetector, int ieta, int iphi, int depth);

}  // namespace fedreco::hcal
