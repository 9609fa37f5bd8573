#pragma once

#include "driver/output/block_writer.hpp"

namespace fedreco {

/// A worker's side of an Assembly. Any thread may call it.
class ChunkWriter {
 public:
  ChunkWriter(const WriterSettings& settings, const io::PlainFile& file, Outbox& outbox)
      : settings_(settings), file_(file), outbox_(outbox) {}

  /// Makes the chunks from the parts, on all idle threads of the caller's ThreadPool. A compressed chunk then waits in
  /// memory for its address. Throws DamagedBlock.
  void fill(std::span<const Chunk> chunks, const std::atomic<bool>& is_stopping);
  void write_compressed(std::span<const Chunk::Place> places);

 private:
  void write(const Chunk::Place& place, Bytes stored);

  const WriterSettings& settings_;
  const io::PlainFile& file_;
  Outbox& outbox_;
  io::WriteBehind behind_{file_};
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::byte>> compressed_;  ///< By column and first row.
};

}  // namespace fedreco
