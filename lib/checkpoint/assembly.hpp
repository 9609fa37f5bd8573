#pragma once

// From the parts to the one output file. The first rank lays the file out as the blocks come in, and touches no data;
// any rank may fill any chunk.

#include <deque>

#include "checkpoint/checkpoint.hpp"

namespace fedreco {

/// One checksummed chunk of a column of the output, and where its rows are.
struct Chunk {
  struct Piece {
    std::uint64_t part;
    std::uint64_t offset;
    std::size_t bytes;
    std::int64_t shift;  ///< For offsets: the rows of the earlier blocks.
  };
  struct Place {
    std::size_t column = 0;
    std::size_t first_row = 0;
    std::size_t rows = 0;
    std::size_t value_size = 0;
    std::size_t plain_bytes = 0;   ///< With the zeros that fill a column's last chunk.
    std::size_t stored_bytes = 0;  ///< For a compressed chunk, 0 until it has been made.
    std::uint64_t address = 0;     ///< 0 until its stored size is known.
  };

  Place place;
  std::size_t leading_zeros = 0;  ///< In bytes: a collection's first offset.
  std::vector<Piece> pieces;

  static auto fields(auto& self) { return std::tie(self.place, self.leading_zeros, self.pieces); }

  /// Reads the pieces and encodes them, as the file will hold them.
  void make(PartReader& parts, int deflate_level, std::vector<std::byte>& stored) const;
};

class Assembly {
 public:
  /// With `whole_pages` no two chunks share a page, which nodes that cache a shared file could overwrite.
  Assembly(const std::filesystem::path& path, Schema schema, int deflate_level, bool whole_pages);

  /// In the order of the output.
  void append(const StoredBlock& block);
  /// There are no more blocks, so each column's last chunk is ready too.
  void end_columns();

  [[nodiscard]] bool has_ready_chunk() const { return !ready_.empty(); }
  Chunk take_chunk();
  /// For a compressed chunk, once its stored size is known.
  void give_address(Chunk::Place& place);

  /// When all chunks have been written.
  void close(const io::h5::Attributes& root);

 private:
  struct Column {
    std::size_t group;
    ColumnInfo info;
    bool is_offsets;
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
