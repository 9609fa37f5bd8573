#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/bytes.hpp"

namespace fedreco::io {

/// Castagnoli's CRC. Pass an earlier result as `so_far` to continue it.
std::uint32_t crc32c(Bytes bytes, std::uint32_t so_far = 0);
std::uint32_t adler32(Bytes bytes);

/// The sums behind HDF5's Fletcher-32 checksum. Those of a chunk's pieces add up to the chunk's, so no process needs to
/// see the whole chunk. Zeros add nothing.
struct FletcherSums {
  std::uint64_t sum = 0;       ///< Of the 16-bit words.
  std::uint64_t weighted = 0;  ///< Of each word times its index in the chunk, modulo 65535.

  /// `start` is the place of the piece's first byte in the chunk.
  static FletcherSums of(Bytes piece, std::size_t start = 0);
  void add(const FletcherSums& more);
  [[nodiscard]] std::uint32_t checksum(std::size_t chunk_bytes) const;
};

/// Gives the same checksum as HDF5's Fletcher32 filter, but is many times faster.
inline std::uint32_t fletcher32(Bytes bytes) { return FletcherSums::of(bytes).checksum(bytes.size()); }

/// A hash of columns, with which an output records its inputs. It guards against mistakes, not against forgery.
class ContentId {
 public:
  /// The id does not depend on how a column is cut into calls, nor on the order of columns.
  void add(const std::string& column, Bytes bytes) { crcs_[column] = crc32c(bytes, crcs_[column]); }
  /// 16 hexadecimal digits.
  [[nodiscard]] std::string text() const;

 private:
  std::map<std::string, std::uint32_t> crcs_;
};

}  // namespace fedreco::io
