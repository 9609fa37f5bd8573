#pragma once

// CMS's pixelToLNK text, which names the module or panel on each link of the Phase-0 pixels.

#include <filesystem>

#include "pixel/conditions.hpp"

namespace fedreco::io {

/// The first date among the words of a cabling's version, as Cabling::date has it.
std::int32_t cabling_date(std::span<const std::string_view> words);

bool is_link_map(const std::filesystem::path& path, std::string_view text);

/// Throws InputError for a bad line. The result has not been validated as a whole.
pixel::Cabling read_link_map(const std::filesystem::path& path, std::string_view text);

}  // namespace fedreco::io
