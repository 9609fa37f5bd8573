#pragma once

#include "command.hpp"
#include "io/store/conditions_file.hpp"

namespace fedreco::app {

/// The flags of `fedreco conditions` that supply one detector's tables.
class TableOptions {
 public:
  virtual ~TableOptions() = default;

  virtual void declare(Arguments& arguments) = 0;
  /// The files that the flags name.
  [[nodiscard]] virtual std::vector<std::filesystem::path> files() const = 0;
  /// Adds each table given, for that range. One of only some channels patches what holds there.
  virtual void add_tables(io::Conditions& conditions, const io::Validity& range) const = 0;

 protected:
  static std::vector<std::filesystem::path> given(const std::vector<std::optional<std::filesystem::path>>& flags) {
    std::vector<std::filesystem::path> paths;
    for (const auto& path : flags) {
      if (path) paths.push_back(*path);
    }
    return paths;
  }
};

std::unique_ptr<TableOptions> make_pixel_table_options();
std::unique_ptr<TableOptions> make_ecal_table_options();
std::unique_ptr<TableOptions> make_hcal_table_options();

}  // namespace fedreco::app
