#pragma once

// What HDF5's filters make of a chunk, without HDF5: threads need not take turns for it.

#include <vector>

#include "core/bytes.hpp"

namespace fedreco::io::h5 {

inline constexpr std::size_t checksum_bytes = 4;

/// A chunk as a dataset holds it: shuffled and deflated if at all, then its checksum. `rows` must fill the chunk.
void encode_chunk(std::vector<std::byte>& rows, std::size_t value_size, int deflate_level);

/// For a chunk as it is stored.
bool has_right_checksum(Bytes chunk);

}  // namespace fedreco::io::h5
