#pragma once

// The pixel geometry in other programs' formats: a CSV file, and the files of pixeltrack-standalone.

#include <filesystem>

#include "tracking/conditions.hpp"

namespace fedreco::io {

/// Reads a text table or a cpefast.bin, whichever the file holds. The result has been validated.
tracking::Geometry read_pixel_geometry(const std::filesystem::path& path);

/// Throws InputError if the barrel or the disks have several thicknesses, which the format has no place for.
std::vector<std::byte> cpefast_bin(const tracking::Geometry& geometry);
std::vector<std::byte> beam_spot_bin(const tracking::BeamSpot& beam_spot);

}  // namespace fedreco::io
