#pragma once

// Pixel conditions in other programs' formats: a CSV cabling, and the files of pixeltrack-standalone.

#include <filesystem>

#include "pixel/conditions.hpp"

namespace fedreco::io {

/// CSV or cablingMap.bin, told apart by content. The result is valid.
pixel::Cabling read_pixel_cabling(const std::filesystem::path& path);
/// gain.bin, which does not say which form it has. The result is valid.
/// Without a form they must be plausible in either, and come back in that of Run 2.
pixel::Gains read_pixel_gains(const std::filesystem::path& path, std::optional<pixel::GainForm> form);

/// Throws InputError for a FED id that the format has no place for.
std::vector<std::byte> cabling_map_bin(const pixel::Cabling& cabling);
std::vector<std::byte> fed_ids_bin(const pixel::Cabling& cabling);
std::vector<std::byte> gain_bin(const pixel::Gains& gains);

}  // namespace fedreco::io
