#include "checkpoint/draft_file.hpp"

#include <fmt/format.h>

#include "core/runtime/thread_pool.hpp"
#include "io/hdf5/chunk_encoding.hpp"

namespace fedreco {
namespace {

using Piece = Placement::Piece;
using Pieces = std::vector<Piece>;

std::span<const Piece> in_column(const Pieces& pieces, std::size_t column) {
  return std::ranges::equal_range(pieces, column, {}, &Piece::column);
}

/// The rows of the offsets' collection that come before the block.
std::int64_t rows_before(const OutputColumns& columns, std::size_t offsets, const Placement& placement) {
  return static_cast<std::int64_t>(placement.columns[offsets + 1].bytes / columns[offsets + 1].info.row_bytes());
}

std::vector<std::int64_t> shifted(Bytes offsets, std::int64_t rows) {
  std::vector<std::int64_t> values(offsets.size() / sizeof(std::int64_t));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = load<std::int64_t>(offsets, i * sizeof rows) + rows;
  return values;
}

/// A block's checksum is the sum of this over its pieces. It takes the sum before the modulus, which unlike
/// Fletcher-32 tells a page of zeros from a page of ones.
std::uint64_t checksum_of_piece(const Piece& piece, const io::FletcherSums& sums) {
  return io::crc32c(bytes_of(std::array{piece.chunk_address + piece.start, sums.sum, sums.weighted}));
}

void note(DraftWriter::Written& written, const Piece& piece, const io::FletcherSums& sums) {
  written.checksum += checksum_of_piece(piece, sums);
  if (!piece.fills_chunk()) written.shares.push_back({piece.chunk_address, piece.chunk_bytes, piece.bytes, sums});
}

std::size_t bytes_in_file(const Piece& piece) {
  return piece.bytes + (piece.fills_chunk() ? io::h5::checksum_bytes : 0);
}

void read_from_draft(const PartNames& names, const OutputColumns& columns, const StoredBlock& block,
                     const std::function<void(std::size_t, Bytes)>& visit) {
  const io::PlainFile file = io::PlainFile::open_to_read(names.draft(block.placement.draft));
  const auto damaged = [&] {
    return DamagedBlock(fmt::format("{}: the block that starts with the event at index {} of input {} is damaged",
                                    file.path().string(), block.events.first, block.input));
  };
  const std::vector<std::size_t> sizes = block.bytes_by_column(columns);
  const Pieces pieces = Placement(block.placement).advance(sizes);
  std::uint64_t checksum = 0;
  std::vector<std::byte> bytes;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    bytes.resize(sizes[column]);
    for (const Piece& piece : in_column(pieces, column)) {
      const std::span<std::byte> own = std::span(bytes).subspan(piece.from, piece.bytes);
      std::array<std::byte, io::h5::checksum_bytes> seal{};
      const std::span<std::byte> after = std::span(seal).first(bytes_in_file(piece) - piece.bytes);
      if (file.read(piece.chunk_address + piece.start, own, after) != bytes_in_file(piece)) throw damaged();
      const io::FletcherSums sums = io::FletcherSums::of(own, piece.start);
      if (piece.fills_chunk() && sums.checksum(piece.bytes) != load<std::uint32_t>(seal, 0)) throw damaged();
      checksum += checksum_of_piece(piece, sums);
    }
    if (!columns[column].is_offsets) {
      visit(column, bytes);
      continue;
    }
    // Damaged offsets must not overflow before the checksum can reject them.
    const std::int64_t before = rows_before(columns, column, block.placement);
    if (std::ranges::any_of(shifted(bytes, 0), [&](std::int64_t end) {
          return end < before || static_cast<std::uint64_t>(end - before) > block.rows[columns[column].group];
        })) {
      throw damaged();
    }
    visit(column, bytes_of(shifted(bytes, -before)));
  }
  if (checksum != block.checksum) throw damaged();
}

}  // namespace

void read_columns(const PartNames& names, const OutputColumns& columns, const StoredBlock& block,
                  const std::function<void(std::size_t, Bytes)>& visit) {
  if (!block.placement.empty()) {
    read_from_draft(names, columns, block, visit);
    return;
  }
  PartReader part(names);
  std::vector<std::byte> bytes;
  std::uint64_t offset = block.offset;
  for (std::size_t column = 0; const std::size_t size : block.bytes_by_column(columns)) {
    bytes.resize(size);
    part.read(block.part, std::exchange(offset, offset + size), bytes);
    visit(column++, bytes);
  }
}

Pieces DraftWriter::open_chunks(const Placement& placement, std::span<const std::size_t> bytes) const {
  Placement after = placement;
  Pieces pieces = after.advance(bytes);
  if (system_.likes_reserving) file_.reserve(placement.end, after.end - placement.end);
  return pieces;
}

io::FletcherSums DraftWriter::write_piece(const Piece& piece, Bytes column) {
  const Bytes own = column.subspan(piece.from, piece.bytes);
  const io::FletcherSums sums = io::FletcherSums::of(own, piece.start);
  if (piece.fills_chunk()) {
    file_.write(piece.chunk_address, own, bytes_of(std::array{sums.checksum(piece.bytes)}));
    behind_.finish(piece.chunk_address, room_for_chunk(piece.chunk_bytes));
  } else {
    file_.write(piece.chunk_address + piece.start, own);
  }
  return sums;
}

DraftWriter::Written DraftWriter::write(std::span<const Bytes> columns, const Placement& placement) {
  std::vector<Bytes> stored(columns.begin(), columns.end());
  std::vector<std::vector<std::int64_t>> offsets;
  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (columns_[i].is_offsets)
      stored[i] = bytes_of(offsets.emplace_back(shifted(stored[i], rows_before(columns_, i, placement))));
    sizes.push_back(stored[i].size());
  }
  const Pieces pieces = open_chunks(placement, sizes);

  constexpr std::size_t worth_a_thread = std::size_t{32} << 20U;
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 0, bytes = 0; i < pieces.size(); ++i) {
    bytes += pieces[i].bytes;
    const bool is_enough = !system_.has_one_writer && bytes >= starts.size() * worth_a_thread;
    if (is_enough || i + 1 == pieces.size()) starts.push_back(i + 1);
  }
  std::vector<io::FletcherSums> sums(pieces.size());
  ThreadPool::share(starts.size() - 1, [&](std::size_t share) {
    for (std::size_t i = starts[share]; i < starts[share + 1]; ++i)
      sums[i] = write_piece(pieces[i], stored[pieces[i].column]);
  });
  Written written;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    note(written, pieces[i], sums[i]);
    written.bytes += bytes_in_file(pieces[i]);
  }
  return written;
}

DraftWriter::Written DraftWriter::copy(const StoredBlock& block, const Placement& placement) {
  const Pieces pieces = open_chunks(placement, block.bytes_by_column(columns_));
  const bool is_in_place = block.placement == placement;
  Written written;
  read_columns(names_, columns_, block, [&](std::size_t column, Bytes bytes) {
    std::vector<std::int64_t> offsets;
    if (columns_[column].is_offsets)
      bytes = bytes_of(offsets = shifted(bytes, rows_before(columns_, column, placement)));
    for (const Piece& piece : in_column(pieces, column)) {
      note(written, piece,
           is_in_place ? io::FletcherSums::of(bytes.subspan(piece.from, piece.bytes), piece.start)
                       : write_piece(piece, bytes));
      written.bytes += is_in_place ? 0 : bytes_in_file(piece);
    }
  });
  return written;
}

std::size_t DraftWriter::seal(const Seal& seal) {
  // An earlier attempt may have left other bytes where the padding goes.
  const std::vector<std::byte> zeros(seal.padding);
  file_.write(seal.address + seal.chunk_bytes - seal.padding, zeros, bytes_of(std::array{seal.checksum}));
  behind_.finish(seal.address, room_for_chunk(seal.chunk_bytes));
  return seal.padding + io::h5::checksum_bytes;
}

}  // namespace fedreco
