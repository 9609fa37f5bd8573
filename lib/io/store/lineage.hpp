#pragma once

// What went into a raw or output file, and what should have and did not. Each command hands this on to what it writes,
// so that a file lost at import still counts after a merge.

#include <map>
#include <set>

#include "io/hdf5/hdf5.hpp"
#include "io/store/sections.hpp"

namespace fedreco::io {

/// Names a file by its location.
std::string key_of(const std::filesystem::path& file);

/// A file whose events belong with those at hand, and are not among them.
struct MissingFile {
  /// From the most serious down.
  enum class Cause : std::uint8_t {
    failed,
    pending,
    other_shard,
    not_given,  ///< It is of the same campaign, and the user chose other files of it.
  };

  std::filesystem::path path;
  Cause cause = Cause::failed;
  Sections sections;
  std::size_t events = 0;  ///< 0 if they are not known.
  std::string error{};

  /// Whether the command was meant to deliver it.
  [[nodiscard]] bool was_asked_for() const { return cause <= Cause::pending; }
};

/// A file that is a source is not missing, in whichever order the two are added.
class Lineage {
 public:
  /// Both throw an InputError that names the file.
  static Lineage from_json(const Json& json, const std::filesystem::path& file);
  /// From the root attribute `ledger`. Empty if there is none.
  static Lineage of_attributes(const h5::Attributes& root, const std::filesystem::path& file);
  [[nodiscard]] Json to_json() const;

  void add_source(const std::string& key);
  void add_missing(const std::string& key, MissingFile file);
  void add(const Lineage& more);
  /// Forgets the files that were not given and have none of these sections.
  void keep_what_touches(const Sections& sections);

  [[nodiscard]] bool has_source(const std::string& key) const { return sources_.contains(key); }
  /// By key.
  [[nodiscard]] const std::map<std::string, MissingFile>& missing() const { return missing_; }

 private:
  std::set<std::string> sources_;
  std::map<std::string, MissingFile> missing_;
};

}  // namespace fedreco::io
