#pragma once

#include <map>

#include "core/text.hpp"
#include "io/file/input_file.hpp"

namespace fedreco {

/// A plain table with a header, read without the program's own readers.
class Csv {
 public:
  explicit Csv(const std::filesystem::path& path) : bytes_(io::read_table_file(path)) {
    for (const std::string_view line : split(trim(io::as_text(bytes_), "\r\n"), "\n"))
      rows_.push_back(split(line, ","));
    for (std::size_t i = 0; i < rows_[0].size(); ++i) places_[std::string(rows_[0][i])] = i;
  }

  [[nodiscard]] std::size_t size() const { return rows_.size() - 1; }
  [[nodiscard]] std::string_view text(std::size_t row, const std::string& column) const {
    return rows_.at(row + 1).at(places_.at(column));
  }
  [[nodiscard]] double real(std::size_t row, const std::string& column) const {
    return std::stod(std::string(text(row, column)));
  }
  [[nodiscard]] float single(std::size_t row, const std::string& column) const {
    return static_cast<float>(real(row, column));
  }
  [[nodiscard]] int whole(std::size_t row, const std::string& column) const {
    return static_cast<int>(real(row, column));
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::vector<std::string_view>> rows_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace fedreco
