#pragma once

// The HDF5 file driver behind File::create_frame. HDF5 has no call that makes room for a checksummed chunk without
// writing it, so this driver takes the write of a marker buffer as the answer to where the chunk goes.

#include <exception>
#include <optional>

#include "io/file/plain_file.hpp"

namespace fedreco::io::h5 {

struct Frame {
  explicit Frame(PlainFile created) : file(std::move(created)) {}

  /// The marker. It is never read.
  static const void* absent_chunk();
  /// Makes a file access list use this frame, which must outlive the file. Negative on failure.
  int set_driver(std::int64_t access_list);

  PlainFile file;
  std::optional<std::uint64_t> placed_at;  ///< The address of the last absent chunk.
  std::exception_ptr failure;              ///< Kept from HDF5, which cannot close a file after a failed write.
};

}  // namespace fedreco::io::h5
