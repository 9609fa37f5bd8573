#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

namespace fedreco::io {

inline constexpr std::size_t line_length_limit = 65536;

/// A column of whole numbers.
struct TextColumn {
  std::string_view name;
  std::int64_t least;
  std::int64_t most;
};

/// Reads a table with a header line, as programs and spreadsheets save it: separated by commas, semicolons, tabs,
/// bars or spaces, with any line ends, quotes, blank lines, # comments, and titles above the header. The header's
/// names may have any case and order, and other columns are passed over. `visit` gets each row's values in the order of
/// `columns`. Anything else is an InputError that names the line.
void read_text_table(const std::filesystem::path& path, std::string_view text, std::span<const TextColumn> columns,
                     const std::function<void(std::span<const std::int64_t>)>& visit);

}  // namespace fedreco::io
