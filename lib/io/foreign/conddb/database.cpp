#include "io/foreign/conddb/database.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "io/file/input_file.hpp"

namespace fedreco::io::conddb {
namespace {

constexpr const char* copy_again = "Download the file again, or copy the tag again with 'conddb copy'";

std::string hash_of(std::string_view type, Bytes data) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> sum(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, 20> digest{};
  const bool has_worked = sum && EVP_DigestInit_ex(sum.get(), EVP_sha1(), nullptr) == 1 &&
                          EVP_DigestUpdate(sum.get(), type.data(), type.size()) == 1 &&
                          EVP_DigestUpdate(sum.get(), data.data(), data.size()) == 1 &&
                          EVP_DigestFinal_ex(sum.get(), digest.data(), nullptr) == 1;
  if (!has_worked) throw std::runtime_error("OpenSSL cannot compute a SHA-1 hash");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

bool is_database(const std::filesystem::path& path) { return InputFile(path).starts_with("SQLite format 3"); }

std::optional<std::string> sortable_time(std::string_view text) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  const std::vector<std::string_view> parts = split(text.substr(0, point), "-T :");
  constexpr std::array most{9999U, 12U, 31U, 23U, 59U, 60U};
  if (parts.size() < 3 || parts.size() == 4 || parts.size() > most.size() || parts[0].size() != 4) return std::nullopt;
  if (!fraction.empty() && (parts.size() < most.size() || !parse_number<std::uint64_t>(fraction))) return std::nullopt;
  std::array<unsigned, most.size()> fields{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    fields[i] = parse_number<unsigned>(parts[i]).value_or(most[0] + 1);
    if (fields[i] > most[i]) return std::nullopt;
  }
  const auto [year, month, day, hour, minute, second] = fields;
  if (!(std::chrono::year(static_cast<int>(year)) / std::chrono::month(month) / std::chrono::day(day)).ok())
    return std::nullopt;
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:0<6.6}", year, month, day, hour, minute, second, fraction);
}

class Database::Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  /// They are valid until the next row.
  [[nodiscard]] Bytes bytes(int column) const {
    const auto* start = static_cast<const std::byte*>(sqlite3_column_blob(statement_, column));
    return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }
  [[nodiscard]] std::string text(int column) const { return std::string(as_text(bytes(column))); }
  /// CMS stores its unsigned numbers in SQLite's signed ones.
  [[nodiscard]] std::uint64_t number(int column) const { return sqlite3_column_int64(statement_, column); }

 private:
  sqlite3_stmt* statement_;
};

Database::Database(std::filesystem::path path) : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  if (!is_database(path_)) throw InputError(path_, "this is not an SQLite file. If it is compressed, unpack it first");
  constexpr std::uint64_t journal_mode_at = 18;
  if (InputFile(path_).read_value<std::uint8_t>(journal_mode_at, "the header") == 2) {
    throw InputError(path_,
                     "it has a write-ahead log, which cannot be read safely without file locks. Run 'PRAGMA "
                     "journal_mode = DELETE' on it with sqlite3");
  }
  sqlite3* opened = nullptr;
  // Many cluster file systems have no locks. An absolute path cannot be taken for a URI.
  const int status = sqlite3_open_v2(absolute(path_).c_str(), &opened, SQLITE_OPEN_READONLY, "unix-none");
  connection_.reset(opened);
  if (status != SQLITE_OK) throw InputError(path_, fmt::format("SQLite cannot open it: {}", sqlite3_errstr(status)));
  // A view in the place of a table could run for ever.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  if (!has_table("PAYLOAD")) {
    throw InputError(path_,
                     has_table("ORA_DB")
                         ? "this is a conditions database of version 1, and only version 2 can be read. Copy the "
                           "tags from CMS's present database with 'conddb copy', or give the tables as text files"
                         : "this SQLite file is not a conditions database: it has no table PAYLOAD");
  }
  select("SELECT NAME, OBJECT_TYPE, TIME_TYPE, END_OF_VALIDITY FROM TAG ORDER BY NAME", "", [&](const Row& row) {
    tags_.push_back({row.text(0), row.text(1), row.text(2), row.number(3)});
  });
}

void Database::select(const char* query, const std::string& parameter,
                      const std::function<void(const Row&)>& visit) const {
  sqlite3_stmt* statement = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), query, -1, &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement, sqlite3_finalize);
  if (status == SQLITE_OK && sqlite3_bind_parameter_count(statement) > 0)
    status = sqlite3_bind_text(statement, 1, parameter.data(), static_cast<int>(parameter.size()), nullptr);
  if (status == SQLITE_OK) {
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) visit(Row(statement));
  }
  if (status != SQLITE_DONE)
    throw InputError(path_,
                     fmt::format("SQLite cannot read it: {}. {}", sqlite3_errmsg(connection_.get()), copy_again));
}

bool Database::has_table(const std::string& name) const {
  bool is_there = false;
  select("SELECT 1 FROM sqlite_master WHERE type = 'table' AND upper(name) = ?", name,
         [&](const Row& /*row*/) { is_there = true; });
  return is_there;
}

const Tag* Database::find_tag(std::string_view name) const {
  const auto found = std::ranges::find(tags_, name, &Tag::name);
  return found == tags_.end() ? nullptr : &*found;
}

std::vector<GlobalTag> Database::global_tags() const {
  std::vector<GlobalTag> found;
  if (!has_table("GLOBAL_TAG")) return found;
  select("SELECT NAME, SNAPSHOT_TIME FROM GLOBAL_TAG ORDER BY NAME", "", [&](const Row& row) {
    found.push_back({row.text(0), row.text(1), {}});
  });
  for (GlobalTag& global : found) {
    select("SELECT RECORD, LABEL, TAG_NAME FROM GLOBAL_TAG_MAP WHERE GLOBAL_TAG_NAME = ? ORDER BY RECORD, LABEL",
           global.name, [&](const Row& row) {
             global.records.push_back({row.text(0), row.text(1) == "-" ? "" : row.text(1), row.text(2)});
           });
  }
  return found;
}

std::vector<Iov> Database::iovs(const Tag& tag) const {
  std::vector<Iov> rows;
  select("SELECT SINCE, INSERTION_TIME, PAYLOAD_HASH FROM IOV WHERE TAG_NAME = ?", tag.name, [&](const Row& row) {
    const std::optional<std::string> inserted = sortable_time(row.text(1));
    if (!inserted) {
      throw InputError(path_, fmt::format("tag {}: the insertion time {:?} is not a time. {}", tag.name,
                                          row.text(1).substr(0, 40), copy_again));
    }
    rows.push_back({row.number(0), *inserted, row.text(2)});
  });
  std::ranges::sort(rows, {}, [](const Iov& iov) { return std::tie(iov.since, iov.inserted, iov.hash); });
  return rows;
}

Table Database::payload(const std::string& tag, const std::string& hash, const PayloadType& type) const {
  const auto refusal = [&](const std::string& cause, std::string_view way_out) {
    return InputError(path_, fmt::format("tag {}, payload {}: {}. {}", tag, hash, cause, way_out));
  };
  std::optional<Table> table;
  select("SELECT OBJECT_TYPE, DATA FROM PAYLOAD WHERE HASH = ?", hash, [&](const Row& row) {
    if (row.text(0) != type.name)
      throw refusal(fmt::format("its type is {}, but its tag's is {}", row.text(0), type.name), copy_again);
    if (const std::string own = hash_of(type.name, row.bytes(1)); own != hash)
      throw refusal(fmt::format("its bytes have the hash {}, so it is damaged or cut short", own), copy_again);
    try {
      table = decode(row.bytes(1), type);
    } catch (const InputError& error) {
      throw refusal(
          fmt::format("it does not have the known layout of {}: {}", type.name, error.what()),
          "Use a newer fedreco, name another tag with --tag RECORD=TAG, or leave the record out with --tag RECORD=-");
    }
  });
  if (!table) throw refusal("the file does not have it", copy_again);
  return std::move(*table);
}

Json Database::summary() const {
  Json summary{{"file", path_.string()},
               {"format", "conddb"},
               {"format_version", 2},
               {"tags", Json::array()},
               {"global_tags", Json::array()}};
  for (const Tag& tag : tags_) {
    Json rows = Json::array();
    for (const Iov& iov : iovs(tag))
      rows.push_back({{"since", iov.since}, {"hash", iov.hash}, {"inserted", iov.inserted}});
    summary["tags"].push_back(
        {{"name", tag.name}, {"type", tag.type}, {"time_type", tag.time_type}, {"iovs", std::move(rows)}});
  }
  for (const GlobalTag& global : global_tags()) {
    Json records = Json::array();
    for (const auto& [name, label, tag] : global.records)
      records.push_back({{"record", name}, {"label", label}, {"tag", tag}});
    summary["global_tags"].push_back(
        {{"name", global.name}, {"snapshot", global.snapshot}, {"records", std::move(records)}});
  }
  return summary;
}

}  // namespace fedreco::io::conddb
