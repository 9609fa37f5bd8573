#pragma once

#include "detectors/catalogue.hpp"
#include "io/foreign/conddb/archive.hpp"

namespace fedreco {

/// The type of each record that some table is made from.
inline std::vector<const io::conddb::PayloadType*> used_payload_types() {
  std::vector<const io::conddb::PayloadType*> types;
  for (const TableSpec& table : all_tables()) {
    for (const DatabaseRoute& route : table.routes) {
      for (const DatabaseRecord& record : route.records) types.push_back(record.type);
    }
  }
  return types;
}

}  // namespace fedreco
