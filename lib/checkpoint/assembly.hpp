#pragma once

// Assembles the output file from the parts, for a job in which one rank must see a chunk whole. The root rank lays out
// the file as the blocks arrive, but copies no data. Any rank may fill any chunk.

#include <deque>

#include "checkpoint/checkpoint.hpp"

namespace fedreco {

/// One checksummed HDF5 chunk of an output column, and the pieces of the parts that hold its rows.
struct Chunk {
  struct Piece {
    std::uint64_t part;
    std::uint64_t offset;
    std::size_t bytes;
    std::int64_t shift;  ///< For an offsets column: the number of rows in earlier blocks, which is added to each value.
  };
  struct Place {
    std::size_t column = 0;
    std::size_t first_row = 0;
    std::size_t rows = 0;
    std::size_t value_size = 0;
    std::size_t plain_bytes = 0;   ///< Includes the zeros that pad the last chunk of a column.
    std::size_t stored_bytes = 0;  ///< For a compressed chunk, it is 0 until the chunk has been made.
    std::uint64_t address = 0;     ///< It is 0 until `stored_bytes` is known.
  };

  Place place;
  std::size_t leading_zeros = 0;  ///< The bytes of a collection's first offset, which is 0 and is not in any part.
  std::vector<Piece> pieces;

  static auto fields(auto& self) { return std::tie(self.place, self.leading_zeros, self.pieces); }

  /// Reads the pieces and encodes them, as the file will hold them.
  void make(PartReader& parts, int deflate_level, std::vector<std::byte>& stored) const;
};

class Assembly {
 public:
  /// With `whole_pages`, no two chunks share a memory page. Otherwise, two nodes that cache the same page of a shared
  /// file could overwrite each other's chunks.
  Assembly(const std::filesystem::path& path, Schema schema, int deflate_level, bool whole_pages);

  /// Blocks must be appended in the order of the output.
  void append(const StoredBlock& block);
  /// Call it after the last block. It makes the last chunk of each column ready.
  void end_columns();

  [[nodiscard]] bool has_ready_chunk() const { return !ready_.empty(); }
  Chunk take_chunk();
  /// Reserves space in the file for a compressed chunk, once its stored size is known.
  void give_address(Chunk::Place& place);

  /// Call it when all chunks have been written.
  void close(const io::h5::Attributes& root);

 private:
  struct Column : OutputColumn {
    Chunk filling;
    std::unique_ptr<io::h5::Dataset> dataset;
  };

  void add_rows(Column& column, Chunk::Piece piece);
  void end_chunk(Column& column);

  io::h5::File file_;
  Schema schema_;
  int deflate_level_;
  std::vector<Column> columns_;
  std::vector<std::int64_t> group_rows_;
  std::deque<Chunk> ready_;
};

}  // namespace fedreco
