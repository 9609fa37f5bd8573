#pragma once

// Ways to know a file again: by its place, by the sign that nothing has touched it, and by its content.

#include "io/file/input_file.hpp"

namespace fedreco::io {

/// The absolute path, with links followed. The file need not exist.
std::filesystem::path location_of(const std::filesystem::path& path);

/// 16 hexadecimal digits that stand for a text.
std::string short_id(std::string_view text);

/// While the stamp stays the same, so does the content. A new stamp proves nothing: a copy or a chmod gives one too.
/// It is empty for a file that is not there.
std::string stamp_of(const std::filesystem::path& path);

/// Reads the whole file.
std::string checksum_of(const InputFile& file);

}  // namespace fedreco::io
