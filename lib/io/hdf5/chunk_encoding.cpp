#include "io/hdf5/chunk_encoding.hpp"

#include <zlib.h>

#include <stdexcept>

#include "io/file/checksums.hpp"

namespace fedreco::io::h5 {

void encode_chunk(std::vector<std::byte>& rows, std::size_t value_size, int deflate_level) {
  if (deflate_level > 0) {
    const std::size_t values = rows.size() / value_size;
    std::vector<std::byte> shuffled(rows.size());
    for (std::size_t byte = 0; byte < value_size; ++byte) {
      for (std::size_t i = 0; i < values; ++i) shuffled[byte * values + i] = rows[i * value_size + byte];
    }
    uLongf size = compressBound(shuffled.size());
    rows.resize(size);
    if (compress2(reinterpret_cast<Bytef*>(rows.data()), &size, reinterpret_cast<const Bytef*>(shuffled.data()),
                  shuffled.size(), deflate_level) != Z_OK) {
      throw std::runtime_error("zlib cannot compress a chunk");
    }
    rows.resize(size);
  }
  append_value(rows, fletcher32(rows));
}

bool has_right_checksum(Bytes chunk) {
  const std::size_t size = chunk.size() - checksum_bytes;
  return fletcher32(chunk.first(size)) == load<std::uint32_t>(chunk, size);
}

}  // namespace fedreco::io::h5
