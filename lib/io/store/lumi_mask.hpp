#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "core/input_error.hpp"
#include "io/store/validity.hpp"

namespace fedreco::io {

/// A set of lumi sections, as in CMS's "golden JSON": {"RUN": [[FIRST, LAST], ...], ...}.
class LumiMask {
 public:
  /// `read` and `parse` throw InputError. A last section of 0 means the end of the run.
  static LumiMask read(const std::filesystem::path& path);
  static LumiMask parse(std::string_view text);
  static LumiMask of(const std::vector<RunLumi>& sections);

  [[nodiscard]] bool holds(RunLumi at) const;
  /// Equal sets give equal text, because the ranges are sorted and adjacent ranges are joined.
  [[nodiscard]] std::string to_json() const;

 private:
  using Range = std::pair<std::uint32_t, std::uint32_t>;
  void join_ranges();

  std::map<std::uint32_t, std::vector<Range>> runs_;
};

}  // namespace fedreco::io
