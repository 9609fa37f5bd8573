#pragma once

#include "driver/run.hpp"

namespace fedreco::app {

/// Earlier metrics are replaced without --force, so that the same command can resume. Throws InputError for a name
/// that is taken by anything else.
io::Destination metrics_destination(const std::filesystem::path& path, const RunOptions& options);

/// docs/scaling.md lists the keys.
void write_metrics(const io::Destination& destination, const RunSummary& summary, const Job& job);

}  // namespace fedreco::app
