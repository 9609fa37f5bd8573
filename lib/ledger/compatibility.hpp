#pragma once

// Checks whether a single job could have made a set of outputs.

#include "ledger/status.hpp"

namespace fedreco {

struct Compatibility {
  std::optional<std::string> conflict;  ///< Why no single job could have made them. It names the files.
  /// If there is no conflict: their conditions entries, in an order in which one conditions file could hold them.
  std::vector<TableRecord> tables;
};

/// Outputs may use different tables only if one conditions file could give each output its tables, by run or by time.
Compatibility check_compatibility(std::span<const OutputStatus> outputs);

}  // namespace fedreco
