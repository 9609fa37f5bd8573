#pragma once

// Writes the rows of blocks to their places in a draft, and reads stored blocks back.

#include <functional>

#include "checkpoint/draft_layout.hpp"
#include "checkpoint/part_file.hpp"
#include "io/file/file_system.hpp"
#include "io/file/write_behind.hpp"

namespace fedreco {

/// Calls `visit(index, bytes)` for each column of a block that is in a part or in a draft. Its offsets count from the
/// block's first row. Throws DamagedBlock, possibly only after the last call.
void read_columns(const PartNames& names, const OutputColumns& columns, const StoredBlock& block,
                  const std::function<void(std::size_t, Bytes)>& visit);

/// One rank's access to a draft. Any thread may call any function.
class DraftWriter {
 public:
  struct Written {
    std::uint64_t checksum = 0;
    std::vector<ChunkShare> shares;
    std::uint64_t bytes = 0;
  };

  DraftWriter(PartNames names, OutputColumns columns, const io::PlainFile& draft)
      : names_(std::move(names)), columns_(std::move(columns)), file_(draft) {}

  /// Writes a block that is in memory. Where the file system allows, the idle threads of the caller's ThreadPool help.
  Written write(std::span<const Bytes> columns, const Placement& placement);
  /// Copies a stored block. If it is already in that place, this only checks it. Throws DamagedBlock.
  Written copy(const StoredBlock& block, const Placement& placement);
  /// Returns the number of bytes written.
  std::size_t seal(const Seal& seal);

 private:
  /// Prepares the file for a block with that many bytes in each column.
  [[nodiscard]] std::vector<Placement::Piece> open_chunks(const Placement& placement,
                                                          std::span<const std::size_t> bytes) const;
  io::FletcherSums write_piece(const Placement::Piece& piece, Bytes column);

  PartNames names_;
  OutputColumns columns_;
  const io::PlainFile& file_;
  io::FileSystem system_ = io::FileSystem::of(file_.path());
  io::WriteBehind behind_{file_};
};

}  // namespace fedreco
