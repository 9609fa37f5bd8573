#pragma once

#include <tuple>

#include "io/store/validity.hpp"
#include "io/text/json.hpp"

namespace fedreco::io {

/// The lumi sections in which a file has events. They may be unknown, as for a file that cannot be read.
class Sections {
 public:
  Sections() = default;
  static Sections unknown();
  /// Takes the section from a name such as run000204_ls0001_index000000.raw, which CMS's DAQ writes. For any other
  /// name the result is unknown.
  static Sections named_by(const std::filesystem::path& file);
  /// The JSON has the form of a golden JSON, or is null for unknown sections. Throws a Json::exception or an
  /// InputError.
  static Sections from_json(const Json& json);
  [[nodiscard]] Json to_json() const;

  void add(RunLumi at);
  void add(const Sections& more);

  [[nodiscard]] bool is_known() const { return is_known_; }
  /// The list is sorted, and is empty if the sections are unknown.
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
