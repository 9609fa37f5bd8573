#include "checkpoint/assembly.hpp"

#include <unistd.h>

#include <algorithm>

#include "io/hdf5/chunk_encoding.hpp"
#include "io/store/event_file_writer.hpp"

namespace fedreco {

void Chunk::make(PartReader& parts, int deflate_level, std::vector<std::byte>& stored) const {
  stored.resize(place.plain_bytes);
  std::span<std::byte> left = stored;
  std::ranges::fill(left.first(leading_zeros), std::byte{});
  left = left.subspan(leading_zeros);
  for (const Piece& piece : pieces) {
    parts.read(piece.part, piece.offset, left.first(piece.bytes));
    if (piece.shift != 0) {
      for (std::int64_t& end : std::span(reinterpret_cast<std::int64_t*>(left.data()), piece.bytes / 8)) {
        end += piece.shift;
      }
    }
    left = left.subspan(piece.bytes);
  }
  std::ranges::fill(left, std::byte{});
  io::h5::encode_chunk(stored, place.value_size, deflate_level);
}

Assembly::Assembly(const std::filesystem::path& path, Schema schema, int deflate_level, bool whole_pages)
    : file_(io::h5::File::create_frame(path, whole_pages ? sysconf(_SC_PAGESIZE) : 1)),
      schema_(std::move(schema)),
      deflate_level_(deflate_level),
      group_rows_(schema_.size()) {
  for (const OutputColumn& column : columns_of(schema_)) {
    columns_.push_back({column, column.is_offsets ? Chunk{{.rows = 1}, sizeof(std::int64_t), {}} : Chunk{}, {}});
  }
}

void Assembly::append(const StoredBlock& block) {
  std::uint64_t offset = block.offset;
  for (Column& column : columns_) {
    const std::size_t bytes =
        (column.is_offsets ? block.events.count : block.rows[column.group]) * column.info.row_bytes();
    add_rows(column, {block.part, offset, bytes, column.is_offsets ? group_rows_[column.group] : 0});
    offset += bytes;
  }
  for (std::size_t group = 0; group < schema_.size(); ++group) {
    group_rows_[group] += static_cast<std::int64_t>(block.rows[group]);
  }
}

void Assembly::add_rows(Column& column, Chunk::Piece piece) {
  const std::size_t chunk_rows = io::h5::chunk_rows(column.info);
  const std::size_t row_bytes = column.info.row_bytes();
  while (piece.bytes > 0) {
    const std::size_t taken = std::min(piece.bytes, (chunk_rows - column.filling.place.rows) * row_bytes);
    column.filling.pieces.push_back({piece.part, piece.offset, taken, piece.shift});
    column.filling.place.rows += taken / row_bytes;
    piece.offset += taken;
    piece.bytes -= taken;
    if (column.filling.place.rows == chunk_rows) end_chunk(column);
  }
}

void Assembly::end_chunk(Column& column) {
  Chunk chunk = std::exchange(column.filling, {});
  Chunk::Place& place = chunk.place;
  column.filling.place.first_row = place.first_row + place.rows;
  // A column that is shorter than one chunk gets a chunk of exactly its size.
  const bool is_short = place.first_row + place.rows < io::h5::chunk_rows(column.info);
  if (!column.dataset) {
    column.dataset = std::make_unique<io::h5::Dataset>(
        file_.create_dataset(schema_[column.group].name, column.info, place.rows, {deflate_level_, !is_short}));
  }
  if (place.rows == 0) return;
  place.column = static_cast<std::size_t>(&column - columns_.data());
  place.value_size = column.info.type.size;
  place.plain_bytes = (is_short ? place.rows : io::h5::chunk_rows(column.info)) * column.info.row_bytes();
  if (deflate_level_ == 0) {
    place.stored_bytes = place.plain_bytes + io::h5::checksum_bytes;
    give_address(place);
  }
  ready_.push_back(std::move(chunk));
}

void Assembly::end_columns() {
  for (Column& column : columns_) end_chunk(column);
}

Chunk Assembly::take_chunk() {
  Chunk chunk = std::move(ready_.front());
  ready_.pop_front();
  return chunk;
}

void Assembly::give_address(Chunk::Place& place) {
  place.address = columns_.at(place.column).dataset->place_chunk(place.first_row, place.rows, place.stored_bytes);
}

void Assembly::close(const io::h5::Attributes& root) {
  columns_.clear();
  for (const GroupSchema& group : schema_) file_.set_attributes(group.name, io::collection_attributes(group.name));
  file_.set_attributes("/", root);
  file_.close();
}

}  // namespace fedreco
