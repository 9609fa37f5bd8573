#pragma once

#include "detectors/table_request.hpp"
#include "io/foreign/conddb/tag_choice.hpp"

namespace fedreco {

/// A record that the tags lack, or for which they have no payload in the requested runs.
struct MissingRecord {
  std::string table;
  std::string record;
  std::string effect;
};

/// Adds an entry for each interval of each table that the tags give. Nearly all payloads are read only when their entry
/// is loaded, so the request must outlive the conditions' use.
std::vector<MissingRecord> add_database_tables(const io::conddb::Selection& selection, const TableRequest& request);

}  // namespace fedreco
