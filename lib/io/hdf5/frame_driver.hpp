#pragma once

// An HDF5 file driver that leaves the chunks to fedreco, and lets HDF5 read and write only the metadata around them.
//
// HDF5 has no call that reserves room for a checksummed chunk without writing it, and in version 1.10 the call that
// gives a chunk's address searches the whole index. So Dataset asks HDF5 to write or read a placeholder of the chunk's
// size. HDF5 passes that buffer to this driver, which recognises it, records the file address, and skips the transfer.

#include <exception>
#include <optional>
#include <vector>

#include "io/file/plain_file.hpp"

namespace fedreco::io::h5 {

struct Frame {
  explicit Frame(PlainFile opened) : file(std::move(opened)) {}

  /// Makes a file access list use this frame, which must outlive the file. The result is negative on failure.
  int set_driver(std::int64_t access_list);

  PlainFile file;
  /// Zeros, at least as many as the chunk has bytes, so HDF5 may safely read them. If some version of HDF5 passed on a
  /// copy, `placed_at` would stay empty and Dataset::place_chunk would report that.
  std::vector<std::byte> placeholder;
  /// The file address at which HDF5 last tried to write or read the placeholder.
  std::optional<std::uint64_t> placed_at;
  /// If it is set, the next chunk gets this address, where its bytes already are.
  std::optional<std::uint64_t> next_chunk_at;
  std::uint64_t allocated = 0;  ///< HDF5 puts new things from here on.
  std::uint64_t size = 0;       ///< The file's size, as HDF5 sees it.
  /// The driver hides a failure from HDF5, which cannot close a file after a failed write. OpenFile::check throws it.
  std::exception_ptr failure;
};

}  // namespace fedreco::io::h5
