#pragma once

// EDM ROOT files and HCAL local runs. scripts/python/fedreco/_root_events.py reads them, with uproot, and sends their
// events.

#include "io/foreign/frd.hpp"

namespace fedreco::io {

/// Throws InputError if no Python has uproot.
const std::filesystem::path& python_with_uproot();

/// `branch` chooses among several collections of raw data, and may be empty.
void read_root(const InputFile& file, const std::string& branch, const EventSink& sink);

}  // namespace fedreco::io
