#pragma once

// Pixel conditions in other programs' formats: a CSV cabling, CMS's pixelToLNK text, and the files of
// pixeltrack-standalone.

#include <filesystem>

#include "pixel/conditions.hpp"

namespace fedreco::io {

/// Reads a text table, a pixelToLNK text or a cablingMap.bin, whichever the file holds. The result has been validated.
pixel::Cabling read_pixel_cabling(const std::filesystem::path& path);
/// Reads a gain.bin, which does not say which form its gains have. The result has been validated. If no form is given,
/// the gains must be plausible in at least one form, and they are returned in the form of Run 2.
pixel::Gains read_pixel_gains(const std::filesystem::path& path, std::optional<pixel::GainForm> form);

/// Throws InputError for a FED id that the format has no place for.
std::vector<std::byte> cabling_map_bin(const pixel::Cabling& cabling);
std::vector<std::byte> fed_ids_bin(const pixel::Cabling& cabling);
std::vector<std::byte> gain_bin(const pixel::Gains& gains);

}  // namespace fedreco::io
