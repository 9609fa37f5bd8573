#pragma once

// Whether some outputs could be those of one job.

#include "ledger/status.hpp"

namespace fedreco {

struct Compatibility {
  std::optional<std::string> conflict;  ///< Why they could not, with the files' names.
  /// Otherwise the entries of their conditions, in an order in which one conditions file could hold them.
  std::vector<TableRecord> tables;
};

/// They may use different tables only where one conditions file could give each its own, by run or by time.
Compatibility check_compatibility(std::span<const OutputStatus> outputs);

}  // namespace fedreco
