#include "driver/output/block_writer.hpp"

#include <algorithm>

namespace fedreco {
namespace {

/// A stream whose buffers are all taken gives the oldest block this long to get its place. That covers the messages,
/// and the ordinary differences between small blocks.
constexpr std::chrono::milliseconds patience{400};
constexpr double patience_seconds = std::chrono::duration<double>(patience).count();

}  // namespace

BlockWriter::BlockWriter(const WriterSettings& settings, const io::PlainFile& file, ThreadPool& pool, Outbox& outbox)
    : settings_(settings),
      file_(file),
      pool_(pool),
      outbox_(outbox),
      part_(settings.names, settings.part, settings.keys),
      draft_(settings.names, settings.columns, file) {}

void BlockWriter::submit(std::function<void()> task) {
  has_one_writer_ ? line_.submit(std::move(task)) : pool_.submit(std::move(task));
}

void BlockWriter::add(LaunchResults results) {
  const Lock lock(mutex_);
  const StoredBlock::Key key = results.block.key();
  Held& held = held_.emplace(key, Held{std::move(results), {}}).first->second;
  const StoredBlock& block = held.results.block;
  outbox_.post([&](WorkReply& reply) {
    reply.events += block.events.count;
    reply.events_with_errors += block.events_with_errors;
    if (!settings_.is_assembled) reply.blocks.push_back(block);
  });
  if (settings_.is_assembled) start_writing(held);
}

void BlockWriter::place(BlockPlace place) {
  const Lock lock(mutex_);
  const StoredBlock::Key key{place.input, place.first_event};
  is_overflowing_ = false;
  if (auto stored = overflowed_.extract(key)) {
    start_copying(std::move(stored.mapped()), std::move(place.placement));
  } else if (const auto held = held_.find(key); held != held_.end()) {
    held->second.placement = std::move(place.placement);
    if (held->second.is_waiting) start_writing(held->second);
  }
}

void BlockWriter::start_writing(Held& held) {
  held.is_waiting = false;
  submit([this, &held] {
    Lock lock(mutex_);
    Placement placement = std::exchange(held.placement, {});
    lock.unlock();
    outbox_.catching_failure([&] { write(held.results, std::move(placement)); });
    lock.lock();
    const StoredBlock::Key key = held.results.block.key();
    // Its place may have arrived while it went into the part.
    if (!held.placement.empty() && overflowed_.contains(key))
      start_copying(std::move(overflowed_.extract(key).mapped()), std::move(held.placement));
    held_.erase(key);
    has_changed_.notify_all();
  });
}

void BlockWriter::write(const LaunchResults& results, Placement placement) {
  const Stopwatch watch;
  if (placement.empty()) {
    const StoredBlock block = append_to_part(results.columns, results.block);
    outbox_.count("write", watch.seconds(), block.bytes);
    return;
  }
  DraftWriter::Written written = draft_.write(results.columns, placement);
  {
    const Lock lock(mutex_);
    StoredBlock& block = uncommitted_.emplace_back(results.block);
    block.checksum = written.checksum;
    block.placement = std::move(placement);
  }
  report(std::move(written), "write", watch.seconds());
}

StoredBlock BlockWriter::append_to_part(std::span<const Bytes> columns, StoredBlock block) {
  part_.append(columns, block);
  const Lock lock(mutex_);
  uncommitted_.push_back(block);
  if (!settings_.is_assembled) {
    overflowed_.emplace(block.key(), block);
  } else if (!settings_.spans_nodes) {
    // Another node may not see data that are not flushed, so there the commit reports the block.
    outbox_.post([&](WorkReply& reply) { reply.blocks.push_back(block); });
  }
  return block;
}

void BlockWriter::report(DraftWriter::Written written, const char* timer, double seconds) {
  outbox_.count(timer, seconds, written.bytes);
  outbox_.post([&](WorkReply& reply) {
    ++reply.blocks_written;
    reply.shares.insert(reply.shares.end(), written.shares.begin(), written.shares.end());
  });
}

void BlockWriter::start_copying(StoredBlock block, Placement placement) {
  submit(
      [this, order = Copy{std::move(block), std::move(placement)}] { outbox_.catching_failure([&] { copy(order); }); });
}

void BlockWriter::copy(const Copy& order) {
  if (is_stopping_) return;
  const Stopwatch watch;
  if (!order.placement.empty()) {
    DraftWriter::Written written = draft_.copy(order.block, order.placement);
    report(std::move(written), "assemble", watch.seconds());
    return;
  }
  std::vector<std::byte> all;
  all.reserve(order.block.bytes);
  read_columns(settings_.names, settings_.columns, order.block,
               [&](std::size_t /*column*/, Bytes bytes) { append_bytes(all, bytes); });
  append_to_part(std::array{Bytes(all)}, order.block);
  outbox_.count("assemble", watch.seconds(), all.size());
}

void BlockWriter::seal(std::vector<Seal> seals) {
  submit([this, all = std::move(seals)] {
    outbox_.catching_failure([&] {
      const Stopwatch watch;
      std::size_t bytes = 0;
      for (const Seal& seal : all) bytes += draft_.seal(seal);
      outbox_.count("write", watch.seconds(), bytes);
    });
  });
}

std::vector<BlockWriter::Held*> BlockWriter::held_in(std::span<Arena> buffers) {
  std::vector<Held*> found;
  for (auto& [key, held] : held_) {
    const Arena* memory = held.results.memory;
    if (std::ranges::any_of(buffers, [&](const Arena& buffer) { return &buffer == memory; })) found.push_back(&held);
  }
  return found;
}

Arena& BlockWriter::free_buffer(std::span<Arena> buffers, std::size_t first) {
  for (Lock lock(mutex_);; has_changed_.wait_for(lock, patience / 8)) {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      const std::span<Arena> one = buffers.subspan((first + i) % buffers.size(), 1);
      if (held_in(one).empty()) return one.front();
    }
    const std::vector<Held*> own = held_in(buffers);
    if (!std::ranges::all_of(own, &Held::is_waiting)) continue;
    if (!is_stopping_ && !is_overflowing_ && own.front()->age.seconds() < patience_seconds) continue;
    // The last block would wait longest.
    is_overflowing_ = true;
    start_writing(*own.back());
  }
}

void BlockWriter::vacate(std::span<Arena> buffers) {
  for (Lock lock(mutex_); !held_in(buffers).empty(); has_changed_.wait_for(lock, patience / 8)) {
    for (Held* held : held_in(buffers)) {
      if (held->is_waiting && (is_stopping_ || held->age.seconds() >= patience_seconds)) start_writing(*held);
    }
  }
}

void BlockWriter::commit_if_due(bool is_idle) {
  const Lock lock(mutex_);
  if (is_stopping_) return;
  // A block can be committed only from the disk, so one that has missed a whole interval goes to the part.
  constexpr double longest_usual_wait = 5;
  for (auto& [key, held] : held_) {
    if (held.is_waiting && held.age.seconds() > std::max(settings_.checkpoint_seconds, longest_usual_wait))
      start_writing(held);
  }
  const bool others_wait = settings_.is_assembled && settings_.spans_nodes && is_idle && held_.empty();
  const bool is_due = others_wait || since_commit_.seconds() >= settings_.checkpoint_seconds;
  const bool is_running = commit_.valid() && commit_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  if (!is_due || is_running || uncommitted_.empty() || outbox_.has_failed()) return;
  since_commit_.lap();
  // It has its own thread, because it waits for the disk and the pool must go on meanwhile.
  outbox_.catching_failure([&] {
    commit_ = std::async(std::launch::async, [this, blocks = std::exchange(uncommitted_, {})] {
      outbox_.catching_failure([&] { commit(blocks); });
    });
  });
}

void BlockWriter::commit(const std::vector<StoredBlock>& blocks) {
  const Stopwatch watch;
  if (std::ranges::any_of(blocks, [](const StoredBlock& block) { return !block.placement.empty(); })) file_.flush();
  part_.commit(blocks);
  commit_seconds_ += watch.seconds();
  if (settings_.is_assembled && settings_.spans_nodes)
    outbox_.post([&](WorkReply& reply) { reply.blocks.insert(reply.blocks.end(), blocks.begin(), blocks.end()); });
}

void BlockWriter::stop() {
  is_stopping_ = true;
  has_changed_.notify_all();
}

void BlockWriter::wait_for_commit() {
  if (commit_.valid()) commit_.wait();
}

void BlockWriter::commit_the_rest() {
  for (const auto& [key, held] : held_) write(held.results, {});
  held_.clear();
  commit(std::exchange(uncommitted_, {}));
}

}  // namespace fedreco
