#pragma once

#include <tuple>

#include "io/store/conditions_file.hpp"
#include "io/text/json.hpp"

namespace fedreco::io {

/// The lumi sections that a file has events of, or the fact that nobody knows them.
class Sections {
 public:
  Sections() = default;
  static Sections unknown();
  /// The one section of a file with a name as CMS's DAQ gives it: run000204_ls0001_index000000.raw. Else unknown.
  static Sections named_by(const std::filesystem::path& file);
  /// Golden JSON, or null if they are unknown. Throws a Json::exception or an InputError.
  static Sections from_json(const Json& json);
  [[nodiscard]] Json to_json() const;

  void add(RunLumi at);
  void add(const Sections& more);

  [[nodiscard]] bool is_known() const { return is_known_; }
  /// In order. Empty if they are unknown.
  [[nodiscard]] const std::vector<RunLumi>& list() const { return list_; }
  [[nodiscard]] bool may_hold(RunLumi at) const;
  [[nodiscard]] bool may_overlap(const Sections& other) const;

  bool operator==(const Sections&) const = default;
  static auto fields(auto& self) { return std::tie(self.list_, self.is_known_); }

 private:
  std::vector<RunLumi> list_;
  bool is_known_ = true;
};

}  // namespace fedreco::io
