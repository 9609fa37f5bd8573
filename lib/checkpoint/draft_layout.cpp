#include "checkpoint/draft_layout.hpp"

#include <algorithm>
#include <numeric>

#include "io/file/plain_file.hpp"
#include "io/hdf5/chunk_encoding.hpp"

namespace fedreco {
namespace {

constexpr std::size_t largest_content = io::h5::largest_chunk_bytes - io::h5::checksum_bytes;
constexpr std::size_t first_offset_bytes = sizeof(std::int64_t);

/// The last chunk of a column is half empty on average, so a column of unknown length gets about a dozen. The first
/// block may have no rows where later ones have many, so the number of events sets a floor.
std::size_t chunk_for(std::size_t expected_bytes, std::size_t events) {
  return std::max({expected_bytes / 12, std::min<std::size_t>(expected_bytes, 8192), 16 * events});
}

}  // namespace

DraftLayout::DraftLayout(Schema schema, std::size_t events, std::uint64_t draft)
    : schema_(std::move(schema)), columns_(columns_of(schema_)), events_(events), addresses_(columns_.size()) {
  next_.draft = draft;
  if (events == 0) plan_chunks({.events = {}, .rows = std::vector<std::uint64_t>(schema_.size())});
}

void DraftLayout::plan_chunks(const StoredBlock& first) {
  std::vector<std::size_t> expected = first.bytes_by_column(columns_);
  for (std::size_t& bytes : expected) bytes = bytes * events_ / std::max<std::size_t>(first.events.count, 1);
  // In a large file the padding does not matter, so every chunk is one aligned stripe.
  const bool is_large = std::reduce(expected.begin(), expected.end()) > 16 * columns_.size() * largest_content;
  next_.end = is_large ? io::h5::largest_chunk_bytes : io::h5::header_bytes;
  std::vector<std::size_t> first_offsets;
  for (std::size_t i = 0; const OutputColumn& column : columns_) {
    first_offsets.push_back(column.is_offsets ? first_offset_bytes : 0);
    const std::size_t bytes = expected[i++] + first_offsets.back();
    const bool is_exact = column.has_row_per_event || first.events.count == events_;
    const std::size_t wanted = is_large ? largest_content : is_exact ? bytes : chunk_for(bytes, events_);
    const std::size_t row_bytes = column.info.row_bytes();
    next_.columns.push_back({std::max<std::size_t>(std::min(wanted, largest_content) / row_bytes, 1) * row_bytes});
  }
  // A collection's first offset is 0, and belongs to no block.
  for (const Placement::Piece& piece : advance(first_offsets))
    unsealed_[piece.chunk_address] = {piece.chunk_address, piece.chunk_bytes, piece.bytes, {}};
}

std::vector<Placement::Piece> DraftLayout::advance(std::span<const std::size_t> bytes) {
  std::vector<Placement::Piece> pieces = next_.advance(bytes);
  for (const Placement::Piece& piece : pieces) {
    if (piece.start == 0) addresses_[piece.column].push_back(piece.chunk_address);
  }
  return pieces;
}

Placement DraftLayout::place(const StoredBlock& block) {
  if (next_.empty()) plan_chunks(block);
  Placement placement = next_;
  advance(block.bytes_by_column(columns_));
  return placement;
}

std::vector<Seal> DraftLayout::add(std::span<const ChunkShare> shares) {
  std::vector<Seal> seals;
  for (const ChunkShare& share : shares) {
    const auto [known, is_new] = unsealed_.try_emplace(share.address, share);
    if (is_new) continue;
    ChunkShare& chunk = known->second;
    chunk.bytes += share.bytes;
    chunk.sums.add(share.sums);
    if (chunk.bytes < chunk.chunk_bytes) continue;
    seals.push_back({chunk.address, chunk.chunk_bytes, 0, chunk.sums.checksum(chunk.chunk_bytes)});
    unsealed_.erase(known);
  }
  return seals;
}

std::vector<Seal> DraftLayout::last_seals() {
  std::vector<Seal> seals;
  for (Placement::Column& column : next_.columns) {
    const auto chunk = unsealed_.extract(column.address);
    if (chunk.empty()) continue;
    // A column that is shorter than one chunk gets a chunk of exactly its size.
    column.chunk_bytes = std::min(column.chunk_bytes, column.bytes);
    seals.push_back({column.address, column.chunk_bytes, column.chunk_bytes - chunk.mapped().bytes,
                     chunk.mapped().sums.checksum(column.chunk_bytes)});
  }
  if (!unsealed_.empty()) throw std::logic_error("a chunk of the output lacks some of its rows");
  return seals;
}

void DraftLayout::write_metadata(const std::filesystem::path& path, const io::h5::Attributes& root) const {
  const io::PlainFile draft = io::PlainFile::open_to_write(path);
  io::h5::File file = io::h5::File::create_frame_around(path, next_.end);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const OutputColumn& column = columns_[i];
    const Placement::Column& stored = next_.columns[i];
    if (column.is_offsets) draft.write(addresses_[i].front(), std::array<std::byte, first_offset_bytes>{});
    const std::size_t chunk_rows = stored.chunk_bytes / column.info.row_bytes();
    io::h5::Dataset dataset = file.create_dataset(schema_[column.group].name, column.info,
                                                  stored.bytes / column.info.row_bytes(), {.chunk_rows = chunk_rows});
    for (std::size_t chunk = 0; chunk < addresses_[i].size(); ++chunk)
      dataset.adopt_chunk(chunk * chunk_rows, stored.chunk_bytes + io::h5::checksum_bytes, addresses_[i][chunk]);
  }
  for (const GroupSchema& group : schema_) file.set_attributes(group.name, io::collection_attributes(group.name));
  file.set_attributes("/", root);
  file.close();
}

}  // namespace fedreco
