#pragma once

// Three ways to recognise a file: by its location, by a stamp of its metadata, and by a checksum of its content.

#include "io/file/input_file.hpp"

namespace fedreco::io {

/// The absolute path, with links followed. The file need not exist.
std::filesystem::path location_of(const std::filesystem::path& path);

/// A hash of the text, as 16 hexadecimal digits.
std::string short_id(std::string_view text);

/// A hash of the file's inode, size and times, or "" if there is no file. An unchanged stamp means unchanged content.
/// A changed stamp proves nothing, because a copy or a chmod changes it too.
std::string stamp_of(const std::filesystem::path& path);

/// Reads the whole file.
std::string checksum_of(const InputFile& file);

}  // namespace fedreco::io
