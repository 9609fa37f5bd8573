#pragma once

// The HDF5 file driver behind File::create_frame.
//
// The ranks write the chunks of an output themselves, so they must know where HDF5 wants each chunk. But HDF5 has no
// call that reserves room for a checksummed chunk without writing it. Dataset::place_chunk therefore asks HDF5 to write
// a placeholder of the chunk's size. HDF5 allocates the room, enters it in the chunk index, and passes the buffer to
// this driver. The driver recognises the buffer, records the file address, and skips that one write.

#include <exception>
#include <optional>
#include <vector>

#include "io/file/plain_file.hpp"

namespace fedreco::io::h5 {

struct Frame {
  explicit Frame(PlainFile created) : file(std::move(created)) {}

  /// Makes a file access list use this frame, which must outlive the file. The result is negative on failure.
  int set_driver(std::int64_t access_list);

  PlainFile file;
  /// Zeros, at least as many as the chunk has bytes, so HDF5 may safely read them. If some version of HDF5 passed on a
  /// copy, `placed_at` would stay empty and Dataset::place_chunk would report that.
  std::vector<std::byte> placeholder;
  /// The file address at which HDF5 last tried to write the placeholder.
  std::optional<std::uint64_t> placed_at;
  /// The driver hides a failure from HDF5, which cannot close a file after a failed write. OpenFile::check throws it.
  std::exception_ptr failure;
};

}  // namespace fedreco::io::h5
