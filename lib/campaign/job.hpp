#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "daq/detectors.hpp"
#include "pixel/conditions.hpp"

namespace fedreco::campaign {

struct Step {
  std::string name;
  daq::Detector detector;  ///< Whose fragments it reads.
  std::vector<std::string> collections;
  std::vector<std::string> tables;  ///< The conditions it needs.
};

/// In the order in which they run.
const std::vector<Step>& all_steps();

/// Everything but the conditions that decides what a job writes.
struct Job {
  std::vector<std::string> steps{"all"};
  std::vector<std::string> keep{"default"};
  bool check_crc = true;
  pixel::Config pixel;

  /// Throws InputError for an unknown key or a value of the wrong type or range.
  static Job from_file(const std::filesystem::path& path);
  /// Spells out `steps` and `keep`, in a fixed order. Throws InputError for an unknown name.
  void resolve();
  /// With every key: a job file that gives the same output.
  [[nodiscard]] std::string to_toml() const;

  // After resolve:
  [[nodiscard]] bool runs(std::string_view step) const;
  [[nodiscard]] bool keeps(std::string_view collection) const;
  [[nodiscard]] std::vector<Step> active_steps() const;
};

}  // namespace fedreco::campaign
