#pragma once

// Whether some outputs could be those of one job.

#include "ledger/account.hpp"

namespace fedreco {

struct Mixing {
  std::optional<std::string> conflict;  ///< Why they could not, with the files' names.
  /// Otherwise the entries of their conditions, in an order in which one conditions file could hold them.
  std::vector<TableRecord> tables;
};

/// They may use different tables only where one conditions file could give each its own, by run or by time.
Mixing find_mixing(std::span<const OutputAccount> outputs);

}  // namespace fedreco
