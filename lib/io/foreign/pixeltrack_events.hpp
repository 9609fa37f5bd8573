#pragma once

// The raw.bin of pixeltrack-standalone: events end to end, each a FED count and then every FED's id, size and bytes.

#include "io/foreign/frd.hpp"

namespace fedreco::io {

Fit fit_as_raw_bin(const InputFile& file);

/// The events come with no header: the format has none.
void read_raw_bin(const InputFile& file, const EventSink& sink);

/// Returns the FED ids of the fragments that were left out: no_fed, for bytes that belong to no FED.
std::vector<std::uint16_t> append_raw_bin(BinaryWriter& file, const daq::RawEvent& event);

}  // namespace fedreco::io
