#include "checkpoint/stored_block.hpp"

#include <algorithm>

#include "io/hdf5/chunk_encoding.hpp"

namespace fedreco {

std::size_t room_for_chunk(std::size_t chunk_bytes) {
  // Whole rows leave the largest chunks a little short, and they must still take exactly their stripe.
  const std::size_t step = chunk_bytes > io::h5::largest_chunk_bytes / 16 ? 4096 : 8;
  return round_up(chunk_bytes + io::h5::checksum_bytes, step);
}

std::vector<Placement::Piece> Placement::advance(std::span<const std::size_t> bytes) {
  std::vector<Piece> pieces;
  pieces.reserve(2 * columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column& column = columns[i];
    for (std::size_t from = 0; from < bytes[i];) {
      const std::size_t start = column.bytes % column.chunk_bytes;
      if (start == 0) column.address = std::exchange(end, end + room_for_chunk(column.chunk_bytes));
      const std::size_t taken = std::min<std::size_t>(bytes[i] - from, column.chunk_bytes - start);
      pieces.push_back({i, from, taken, column.address, column.chunk_bytes, start});
      column.bytes += taken;
      from += taken;
    }
  }
  return pieces;
}

std::vector<std::size_t> StoredBlock::bytes_by_column(const OutputColumns& columns) const {
  std::vector<std::size_t> sizes;
  sizes.reserve(columns.size());
  for (const OutputColumn& column : columns)
    sizes.push_back((column.is_offsets ? events.count : rows[column.group]) * column.info.row_bytes());
  return sizes;
}

}  // namespace fedreco
