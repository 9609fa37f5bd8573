#pragma once

#include <stdexcept>
#include <tuple>

#include "checkpoint/schema.hpp"
#include "io/store/event_file_reader.hpp"

namespace fedreco {

/// Where the next rows go in a draft of the output. A block's placement and its numbers of rows give the address of
/// each of its bytes, because new chunks simply follow each other at the end of the file.
struct Placement {
  struct Column {
    std::uint64_t chunk_bytes = 0;  ///< Without the checksum.
    std::uint64_t bytes = 0;        ///< The bytes of all earlier rows.
    std::uint64_t address = 0;      ///< Of the chunk that holds the last of them.

    bool operator==(const Column&) const = default;
  };
  /// The bytes of one column of a block that lie in one chunk.
  struct Piece {
    std::size_t column;
    std::size_t from;  ///< In the block's column.
    std::size_t bytes;
    std::uint64_t chunk_address;
    std::size_t chunk_bytes;
    std::size_t start;  ///< In the chunk.

    [[nodiscard]] bool fills_chunk() const { return bytes == chunk_bytes; }
  };

  std::uint64_t draft = 0;  ///< The number in the file's name.
  std::uint64_t end = 0;    ///< The address of the next new chunk.
  std::vector<Column> columns;

  [[nodiscard]] bool empty() const { return columns.empty(); }
  /// Moves past that many bytes of each column, and returns where they lie.
  std::vector<Piece> advance(std::span<const std::size_t> bytes);

  bool operator==(const Placement&) const = default;
  static auto fields(auto& self) { return std::tie(self.draft, self.end, self.columns); }
};

/// The space that a chunk takes in a draft, with its checksum.
std::size_t room_for_chunk(std::size_t chunk_bytes);

/// The results of one launch. They are in a draft if they have a placement. Otherwise they are in a part, or still in
/// memory.
struct StoredBlock {
  std::uint64_t part = 0;  ///< The part whose index lists it.
  std::size_t input = 0;
  io::EventRange events;
  std::uint64_t offset = 0;  ///< In bytes of the part's content. The page checksums are not counted.
  std::uint64_t bytes = 0;
  std::size_t events_with_errors = 0;
  std::vector<std::uint64_t> rows;  ///< The number of rows in each group.
  std::size_t events_given_up = 0;
  std::size_t events_selected = 0;   ///< 0 if the job has no selection.
  std::uint64_t input_checksum = 0;  ///< See checksum_of_input.
  std::uint64_t checksum = 0;        ///< Of its bytes in the draft.
  Placement placement{};

  using Key = std::pair<std::size_t, std::size_t>;
  /// Keys sort in the order of the output.
  [[nodiscard]] Key key() const { return {input, events.first}; }
  [[nodiscard]] std::vector<std::size_t> bytes_by_column(const OutputColumns& columns) const;

  static auto fields(auto& self) {
    return std::tie(self.part, self.input, self.events, self.offset, self.bytes, self.events_with_errors, self.rows,
                    self.events_given_up, self.events_selected, self.input_checksum, self.checksum, self.placement);
  }
};

/// The bytes of a stored block are missing, or do not fit their checksum.
class DamagedBlock : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace fedreco
