#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/input_error.hpp"

namespace fedreco::io {

/// The lines of a text, with any line ends and without a byte-order mark.
class TextLines {
 public:
  TextLines(std::filesystem::path path, std::string_view text, std::size_t length_limit = 65536);

  std::optional<std::string_view> next();
  /// Of the last line, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// It names the file and the last line.
  [[nodiscard]] InputError error(const std::string& cause) const;
  [[noreturn]] void fail(const std::string& cause) const { throw error(cause); }

 private:
  std::filesystem::path path_;
  std::string_view rest_;
  std::size_t length_limit_;
  std::size_t number_ = 0;
};

/// The line up to its #.
std::string_view without_comment(std::string_view line);

}  // namespace fedreco::io
