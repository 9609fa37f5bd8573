#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

namespace fedreco::io {

/// The binary tables have two zero bytes in a row near their start, and text has not.
inline bool looks_binary(std::string_view content) {
  return content.substr(0, 64).find(std::string_view("\0\0", 2)) != std::string_view::npos;
}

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

/// A column of real numbers, with a decimal point or comma.
struct RealColumn {
  std::string_view name;
  double least;
  double most;
  bool is_whole = false;
};

/// The same for such columns. An InputError from `visit` gets the file and line in front.
void read_real_table(const std::filesystem::path& path, std::string_view text, std::span<const RealColumn> columns,
                     const std::function<void(std::span<const double>)>& visit);

}  // namespace fedreco::io
