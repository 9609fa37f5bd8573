#pragma once

// Encodes and decodes chunks exactly as HDF5's filters do. HDF5 is not called, so several threads can work at the same
// time.

#include <vector>

#include "core/bytes.hpp"

namespace fedreco::io::h5 {

inline constexpr std::size_t checksum_bytes = 4;
/// With its checksum. This is Lustre's usual stripe, and the largest chunk that HDF5 caches by default.
inline constexpr std::size_t largest_chunk_bytes = std::size_t{1} << 20U;

/// Turns rows into a stored chunk: shuffles and deflates them if the level is above 0, and appends the checksum.
/// `rows` must fill the chunk.
void encode_chunk(std::vector<std::byte>& rows, std::size_t value_size, int deflate_level);

/// Fills `rows` from a stored chunk. Returns false if the chunk is damaged, or is not of that size.
bool decode_chunk(Bytes stored, std::size_t value_size, bool is_deflated, std::span<std::byte> rows);

}  // namespace fedreco::io::h5
