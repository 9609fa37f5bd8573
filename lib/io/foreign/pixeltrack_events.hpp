#pragma once

// The raw.bin of pixeltrack-standalone: events end to end, each a FED count and then every FED's id, size and bytes.

#include "io/foreign/frd.hpp"

namespace fedreco::io {

Fit fit_as_raw_bin(const InputFile& file);

/// The events' headers are left empty, because the format has no event ids.
void read_raw_bin(const InputFile& file, const EventSink& sink);

/// Leaves out the bytes that belong to no FED, and returns no_fed for each such fragment.
std::vector<std::uint16_t> append_raw_bin(BinaryWriter& file, const daq::RawEvent& event);

}  // namespace fedreco::io
