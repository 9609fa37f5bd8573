#pragma once

// Encodes chunks exactly as HDF5's filters do. HDF5 is not called, so several threads can encode at the same time.

#include <vector>

#include "core/bytes.hpp"

namespace fedreco::io::h5 {

inline constexpr std::size_t checksum_bytes = 4;

/// Turns rows into a stored chunk: shuffles and deflates them if the level is above 0, and appends the checksum.
/// `rows` must fill the chunk.
void encode_chunk(std::vector<std::byte>& rows, std::size_t value_size, int deflate_level);

/// `chunk` is a stored chunk, with the checksum at its end.
bool has_right_checksum(Bytes chunk);

}  // namespace fedreco::io::h5
