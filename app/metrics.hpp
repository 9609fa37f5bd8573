#pragma once

#include "driver/run.hpp"

namespace fedreco::app {

/// An earlier metrics file is replaced without --force, so that the same command can resume. Throws InputError if any
/// other file has that name.
io::Destination metrics_destination(const std::filesystem::path& path, const RunOptions& options);

/// docs/scaling.md lists the keys.
void write_metrics(const io::Destination& destination, const RunSummary& summary, const Job& job);

}  // namespace fedreco::app
