#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/bytes.hpp"

namespace fedreco::io {

/// Castagnoli's CRC. Pass an earlier result as `so_far` to continue it.
std::uint32_t crc32c(Bytes bytes, std::uint32_t so_far = 0);
std::uint32_t adler32(Bytes bytes);
/// Gives the same checksum as HDF5's Fletcher32 filter, but is many times faster.
std::uint32_t fletcher32(Bytes bytes);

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
