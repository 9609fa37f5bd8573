#pragma once

// How a table is made from the payloads of CMS's database. detectors/NAME/payloads.cpp has each detector's routes.

#include <functional>
#include <memory>

#include "core/table.hpp"

namespace fedreco {

namespace io::conddb {
struct PayloadType;
}
struct TableRequest;

inline constexpr std::string_view database_flag = "--conddb";

struct DatabaseRecord {
  std::string name;  ///< RECORD or RECORD:LABEL.
  const io::conddb::PayloadType* type;
  std::string if_missing{};  ///< For a record that the table can do without: what then takes its place.
  /// If it is set, only this number matters, and consecutive payloads that agree in it make one entry.
  double (*only_value)(const Table&) = nullptr;
};

/// The decoded payloads that hold for some events.
struct Payloads {
  /// In the order of the route's records. Any but the first may be null.
  std::vector<std::shared_ptr<const Table>> of_records;
  const TableRequest& request;
  std::function<void(const std::string&)> warn;

  [[nodiscard]] const Table& main() const { return *of_records.front(); }
};

struct DatabaseRoute {
  std::vector<DatabaseRecord> records;
  /// Throws InputError for payloads that cannot be right.
  std::function<Table(const Payloads&)> make;
  /// The tables that would override this one. They become built in where this one is given.
  std::vector<std::string> resets{};
  /// If the tags have this record, the route is taken only if the user names its own.
  std::string yields_to{};
  /// If it is set, a payload that it rejects leaves a gap. It is for small payloads, since each is read once more.
  bool (*is_usable)(const Table&) = nullptr;
};

}  // namespace fedreco
