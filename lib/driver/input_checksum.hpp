#pragma once

// Earlier work is reused only if its input still has the same content. The id that a raw file states cannot show that,
// since an edit with h5py leaves it alone. So a job sums a checksum of the bytes that it reads anyway, and a later job
// reads an input again only if something has touched the file.

#include "driver/block_reader.hpp"

namespace fedreco {

/// Of all that a job reads of these events, the first of which has the index `first`. It is a sum over the events, so
/// the total does not depend on how they are cut into blocks.
std::uint64_t checksum_of_input(const BlockInput& input, const io::EventErrors& import_errors, std::size_t first);

/// Reads the events for it. Throws InputError.
std::uint64_t checksum_of_input(const Job& job, const std::filesystem::path& path,
                                std::span<const io::EventRange> ranges);

}  // namespace fedreco
