#pragma once

// An SQLite file of CMS's conditions database, version 2. A tag is a series of payloads of one type, each with an
// interval of validity (IOV). A global tag names the tag for each record.

#include <filesystem>
#include <functional>
#include <optional>

#include "io/foreign/conddb/archive.hpp"
#include "io/text/json.hpp"

struct sqlite3;

namespace fedreco::io::conddb {

struct Tag {
  std::string name;
  std::string type;
  std::string time_type;
  std::uint64_t end_of_validity;
};

struct Iov {
  std::uint64_t since;
  std::string inserted;
  std::string hash;
};

struct GlobalTag {
  struct Record {
    std::string name;
    std::string label;  ///< It is empty for the usual one.
    std::string tag;
  };
  std::string name;
  std::string snapshot;
  std::vector<Record> records;
};

bool is_database(const std::filesystem::path& path);

/// Returns a UTC time in one form that sorts as text, or nothing if the text is not a time. The clock may be left out.
std::optional<std::string> sortable_time(std::string_view text);

/// It only reads. Every failure is an InputError that names the file.
class Database {
 public:
  explicit Database(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::vector<Tag>& tags() const { return tags_; }
  [[nodiscard]] const Tag* find_tag(std::string_view name) const;
  [[nodiscard]] std::vector<GlobalTag> global_tags() const;
  /// All rows, sorted by their start and then by the time of insertion, which is in the form of sortable_time.
  [[nodiscard]] std::vector<Iov> iovs(const Tag& tag) const;
  /// Checks the payload's type and hash, and decodes it. `tag` is for messages.
  [[nodiscard]] Table payload(const std::string& tag, const std::string& hash, const PayloadType& type) const;

  /// What `fedreco inspect` shows. docs/commands.md lists the keys.
  [[nodiscard]] Json summary() const;

 private:
  class Row;
  void select(const char* query, const std::string& parameter, const std::function<void(const Row&)>& visit) const;
  [[nodiscard]] bool has_table(const std::string& name) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::vector<Tag> tags_;
};

}  // namespace fedreco::io::conddb
