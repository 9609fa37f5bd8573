#pragma once

// Records which files went into a raw or output file, and which are missing from it. Each command passes this record on
// to the files that it writes, so that a file lost at import is still reported after a merge.

#include <map>
#include <set>

#include "io/hdf5/hdf5.hpp"
#include "io/store/sections.hpp"

namespace fedreco::io {

/// A short key for a file, made from its location.
std::string key_of(const std::filesystem::path& file);

/// An input whose events belong in a raw or output file, but are not in it.
struct MissingFile {
  /// The most serious cause comes first.
  enum class Cause : std::uint8_t {
    failed,
    pending,
    other_shard,
    not_given,  ///< The file belongs to the same campaign, but the user chose other files or other events.
  };

  std::filesystem::path path;
  Cause cause = Cause::failed;
  Sections sections;
  std::size_t events = 0;  ///< 0 if the number is not known.
  std::string error{};

  /// Whether the command was asked to process this file.
  [[nodiscard]] bool was_asked_for() const { return cause <= Cause::pending; }
  static auto fields(auto& self) { return std::tie(self.path, self.cause, self.sections, self.events, self.error); }
};

/// A file that is a source is not missing, in whichever order the two are added.
class Lineage {
 public:
  /// `from_json` and `of_attributes` throw an InputError that names the file.
  static Lineage from_json(const Json& json, const std::filesystem::path& file);
  /// Reads the root attribute `ledger`. The result is empty if the file has none.
  static Lineage of_attributes(const h5::Attributes& root, const std::filesystem::path& file);
  [[nodiscard]] Json to_json() const;

  void add_source(const std::string& key);
  void add_missing(const std::string& key, MissingFile file);
  void add(const Lineage& more);
  /// Forgets the files that were not given and have none of these sections.
  void keep_what_touches(const Sections& sections);

  [[nodiscard]] bool has_source(const std::string& key) const { return sources_.contains(key); }
  /// The map's keys come from key_of.
  [[nodiscard]] const std::map<std::string, MissingFile>& missing() const { return missing_; }
  static auto fields(auto& self) { return std::tie(self.sources_, self.missing_); }

 private:
  std::set<std::string> sources_;
  std::map<std::string, MissingFile> missing_;
};

}  // namespace fedreco::io
