#pragma once

// A draft is the output file before it has its HDF5 metadata. It holds only the chunks, each at its final address.

#include <unordered_map>

#include "checkpoint/stored_block.hpp"
#include "io/file/checksums.hpp"

namespace fedreco {

/// What one block has added to a chunk that it does not fill alone.
struct ChunkShare {
  std::uint64_t address;
  std::size_t chunk_bytes;
  std::size_t bytes;
  io::FletcherSums sums;
};

/// The checksum that completes such a chunk. Before it come `padding` zeros, if it is the last chunk of its column.
struct Seal {
  std::uint64_t address;
  std::size_t chunk_bytes;
  std::size_t padding;
  std::uint32_t checksum;
};

/// The root rank's record of a draft. It sees only numbers of rows and sums, never the data.
class DraftLayout {
 public:
  /// `events` is the number of events that the output will have.
  DraftLayout(Schema schema, std::size_t events, std::uint64_t draft);

  /// Blocks must be placed in the order of the output. The same blocks always get the same placements.
  Placement place(const StoredBlock& block);
  /// Returns the seals of the chunks that these shares complete.
  std::vector<Seal> add(std::span<const ChunkShare> shares);
  /// Call it once, after the shares of the last block.
  std::vector<Seal> last_seals();
  /// Turns the draft into an HDF5 file. Call it when all seals are written.
  void write_metadata(const std::filesystem::path& path, const io::h5::Attributes& root) const;

 private:
  void plan_chunks(const StoredBlock& first);
  std::vector<Placement::Piece> advance(std::span<const std::size_t> bytes);

  Schema schema_;
  OutputColumns columns_;
  std::size_t events_;
  Placement next_;
  std::vector<std::vector<std::uint64_t>> addresses_;       ///< Of the chunks of each column.
  std::unordered_map<std::uint64_t, ChunkShare> unsealed_;  ///< By address.
};

}  // namespace fedreco
