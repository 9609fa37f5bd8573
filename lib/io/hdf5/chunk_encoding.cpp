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

bool decode_chunk(Bytes stored, std::size_t value_size, bool is_deflated, std::span<std::byte> rows) {
  const Bytes content = stored.first(stored.size() - checksum_bytes);
  if (fletcher32(content) != load<std::uint32_t>(stored, content.size())) return false;
  if (!is_deflated) {
    if (content.size() != rows.size()) return false;
    std::memcpy(rows.data(), content.data(), rows.size());
    return true;
  }
  std::vector<std::byte> shuffled(rows.size());
  uLongf size = shuffled.size();
  if (uncompress(reinterpret_cast<Bytef*>(shuffled.data()), &size, reinterpret_cast<const Bytef*>(content.data()),
                 content.size()) != Z_OK ||
      size != rows.size()) {
    return false;
  }
  const std::size_t values = rows.size() / value_size;
  for (std::size_t byte = 0; byte < value_size; ++byte) {
    for (std::size_t i = 0; i < values; ++i) rows[i * value_size + byte] = shuffled[byte * values + i];
  }
  return true;
}

}  // namespace fedreco::io::h5
