#pragma once

// Finds the tag of each record, and the payload of that tag for each event.

#include <map>

#include "io/foreign/conddb/database.hpp"
#include "io/store/validity.hpp"

namespace fedreco::io::conddb {

/// The flags of `fedreco conditions` that choose tags.
struct Selection {
  std::vector<std::filesystem::path> files;
  std::optional<std::string> global_tag;
  std::vector<std::string> tags;  ///< Each is RECORD[:LABEL]=TAG. The tag "-" leaves the record out.
  std::optional<std::string> snapshot;
};

/// A payload, and the events for which it holds.
struct Interval {
  Validity validity;
  std::string hash;
};

struct ChosenTag {
  std::shared_ptr<const Database> database;
  Tag tag;
  std::string global_tag;  ///< It is empty if the user named the tag.
  std::string snapshot;    ///< Rows that were inserted later do not count.

  [[nodiscard]] bool is_by_time() const { return tag.time_type == "Time"; }
  /// Sorted, and without overlaps. Throws InputError if the tag is not by event, or the snapshot leaves it empty.
  [[nodiscard]] std::vector<Interval> intervals() const;
};

/// By RECORD or RECORD:LABEL. A record whose tag is in none of the files is left out, unless the user named it. Throws
/// InputError for that, and for other mistakes in the flags.
std::map<std::string, ChosenTag> choose_tags(const Selection& selection);

}  // namespace fedreco::io::conddb
