#pragma once

// Earlier work is reused only if its input still has the same content. The content id in a raw file cannot show that,
// because an edit with h5py does not change it. So a job computes a checksum of the bytes that it reads anyway. A later
// job reads an input again only if the file's inode, size or times have changed.

#include "driver/block_reader.hpp"

namespace fedreco {

/// A checksum of everything that a job reads for these events. `first` is the index of the first event. It is a sum
/// over events, so the total does not depend on how they are split into blocks.
std::uint64_t checksum_of_input(const BlockInput& input, std::size_t first);

/// Reads those events from the file, and returns their checksum. Throws InputError.
std::uint64_t checksum_of_input(const Job& job, const std::filesystem::path& path,
                                std::span<const io::EventRange> ranges);

}  // namespace fedreco
