#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "detectors/catalogue.hpp"
#include "ecal/config.hpp"
#include "hcal/config.hpp"
#include "pixel/conditions.hpp"
#include "tracking/config.hpp"

namespace fedreco {

/// Everything but the conditions that decides what a job writes.
struct JobConfig {
  std::vector<std::string> steps{"all"};
  std::vector<std::string> keep{"default"};
  bool check_crc = true;
  pixel::Config pixel;
  tracking::Config tracking;
  ecal::Config ecal;
  hcal::Config hcal;

  /// Throws InputError for an unknown key or a value of the wrong type or range.
  static JobConfig from_file(const std::filesystem::path& path);
  /// Spells out `steps` and `keep`, in a fixed order. Throws InputError for an unknown name.
  void resolve();
  /// With every key: a job file that gives the same output.
  [[nodiscard]] std::string to_toml() const;

  // After resolve:
  [[nodiscard]] bool runs(std::string_view step) const;
  [[nodiscard]] bool keeps(std::string_view collection) const;
  [[nodiscard]] std::vector<Step> active_steps() const;
  /// The kept collections of a step and of those that need it.
  [[nodiscard]] std::vector<std::string> kept_through(const std::string& step) const;
  /// Takes out a step, those that need it, and their collections. Returns the steps taken out.
  std::vector<std::string> leave_out(const std::string& step);

  /// The steps that were asked for by name, through a collection's name, or as the needs of those.
  std::vector<std::string> named_steps;
};

}  // namespace fedreco
