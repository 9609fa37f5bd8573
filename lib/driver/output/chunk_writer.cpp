#include "driver/output/chunk_writer.hpp"

namespace fedreco {

void ChunkWriter::fill(std::span<const Chunk> chunks, const std::atomic<bool>& is_stopping) {
  const std::size_t grain = settings_.deflate_level > 0 ? 4 : 16;
  ThreadPool::share(chunks.size(), grain, [&](std::size_t first, std::size_t end) {
    // A network file system shows another node's new data only after the file is opened again.
    PartReader parts(settings_.names);
    const Stopwatch watch;
    std::vector<std::byte> stored;
    for (const Chunk& chunk : chunks.subspan(first, end - first)) {
      if (is_stopping) break;
      chunk.make(parts, settings_.deflate_level, stored);
      if (settings_.deflate_level == 0) {
        write(chunk.place, stored);
        continue;
      }
      const std::scoped_lock lock(mutex_);
      compressed_[{chunk.place.column, chunk.place.first_row}] = stored;
      outbox_.post([&](WorkReply& reply) { reply.compressed.emplace_back(chunk.place).stored_bytes = stored.size(); });
    }
    outbox_.count("assemble", watch.seconds());
  });
}

void ChunkWriter::write_compressed(std::span<const Chunk::Place> places) {
  const Stopwatch watch;
  for (const Chunk::Place& place : places) {
    std::unique_lock lock(mutex_);
    const auto chunk = compressed_.extract({place.column, place.first_row});
    lock.unlock();
    write(place, chunk.mapped());
  }
  outbox_.count("assemble", watch.seconds());
}

void ChunkWriter::write(const Chunk::Place& place, Bytes stored) {
  file_.write(place.address, stored);
  behind_.finish(place.address, stored.size());
  outbox_.count("assemble", 0, stored.size());
  outbox_.post([](WorkReply& reply) { ++reply.chunks_written; });
}

}  // namespace fedreco
