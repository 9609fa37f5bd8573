#include "driver/worker.hpp"

#include "core/runtime/placement.hpp"

namespace fedreco {

Worker::Worker(Settings settings, std::span<Stream> streams)
    : settings_(std::move(settings)),
      part_(settings_.names, settings_.part, settings_.keys),
      assembled_(io::PlainFile::open_to_write(settings_.names.assembled(settings_.attempt))) {
  try {
    for (Stream& stream : streams) threads_.push_back(std::async(std::launch::async, [&] { work(stream); }));
  } catch (const std::exception&) {
    stop();
    throw;
  }
}

Worker::~Worker() { stop(); }

void Worker::submit(WorkRequest request) {
  const std::scoped_lock lock(mutex_);
  for (Assignment& assignment : request.assignments) {
    if (assignment.block) ++unfinished_blocks_;
    assignments_.push_back(std::move(assignment));
  }
  placed_.insert(placed_.end(), request.placed.begin(), request.placed.end());
  if (request.is_last) is_stopping_ = true;
  has_work_.notify_all();
}

std::optional<WorkReply> Worker::take_reply() {
  std::unique_lock lock(mutex_);
  const bool others_wait = settings_.shares_only_commits && unfinished_blocks_ == 0;
  const bool is_due = others_wait || since_commit_.seconds() >= settings_.checkpoint_seconds;
  if (is_due && !is_committing_ && !uncommitted_.empty() && !error_ && !is_stopping_) {
    is_committing_ = true;
    since_commit_.lap();
    auto job = [this, blocks = std::exchange(uncommitted_, {})] { catching_failure(0, [&] { commit(blocks); }); };
    lock.unlock();
    catching_failure(0, [&] { commit_ = std::async(std::launch::async, std::move(job)); });
    lock.lock();
  }
  return std::exchange(reply_, std::nullopt);
}

void Worker::sleep(std::chrono::microseconds time) {
  std::unique_lock lock(mutex_);
  has_reply_.wait_for(lock, time, [&] { return reply_.has_value(); });
}

void Worker::stop() {
  submit({{}, {}, true});
  for (const std::future<void>& thread : threads_) thread.wait();
  if (commit_.valid()) commit_.wait();
}

void Worker::rethrow_failure() const {
  if (error_) std::rethrow_exception(error_);
}

void Worker::commit_the_rest() { commit(std::exchange(uncommitted_, {})); }

void Worker::commit(const std::vector<StoredBlock>& blocks) {
  const Stopwatch watch;
  part_.commit(blocks);
  commit_seconds_ += watch.seconds();
  update_reply([&](WorkReply& reply) {
    if (settings_.shares_only_commits) reply.blocks.insert(reply.blocks.end(), blocks.begin(), blocks.end());
    is_committing_ = false;
  });
}

void Worker::work(Stream& stream) {
  free_thread_from_first_core();
  while (true) {
    Stopwatch watch;
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] { return is_stopping_ || !assignments_.empty() || !placed_.empty(); });
    stream.timers().add("wait", watch.lap());
    if (is_stopping_) return;
    if (!placed_.empty()) {
      const std::vector<Chunk::Place> places = std::exchange(placed_, {});
      lock.unlock();
      catching_failure(0, [&] { write_compressed(places); });
      stream.timers().add("assemble", watch.lap());
      continue;
    }
    const Assignment assignment = std::move(assignments_.front());
    assignments_.pop_front();
    lock.unlock();
    catching_failure(assignment.block.value_or(InputRange{}).input, [&] {
      fill(assignment.chunks);
      stream.timers().add("assemble", watch.lap());
      if (assignment.block) compute(stream, *assignment.block);
      update_reply([&](WorkReply& reply) {
        ++reply.free_slots;
        if (assignment.block) --unfinished_blocks_;
      });
    });
  }
}

void Worker::compute(Stream& stream, InputRange block) {
  while (block.events.count > 0 && !is_stopping_) {
    const StoredBlock stored = stream.launch(settings_.inputs.at(block.input), block, part_);
    block.events = {stored.events.end(), block.events.count - stored.events.count};
    update_reply([&](WorkReply& reply) {
      reply.events += stored.events.count;
      reply.events_with_errors += stored.events_with_errors;
      if (!settings_.shares_only_commits) reply.blocks.push_back(stored);
      uncommitted_.push_back(stored);
    });
  }
}

void Worker::fill(const std::vector<Chunk>& chunks) {
  if (chunks.empty()) return;
  // Writing into pages that were just freed takes half the time of writing into new ones.
  constexpr std::uint64_t still_in_use = std::uint64_t{32} << 20U;
  assembled_.uncache(std::max(chunks.front().place.address, still_in_use) - still_in_use);
  // A network file system shows another node's new data only after the file is opened again.
  PartReader parts(settings_.names);
  std::vector<std::byte> stored;
  for (const Chunk& chunk : chunks) {
    if (is_stopping_) return;
    chunk.make(parts, settings_.deflate_level, stored);
    if (settings_.deflate_level == 0) {
      assembled_.write(chunk.place.address, stored);
      continue;
    }
    update_reply([&](WorkReply& reply) {
      reply.compressed.emplace_back(chunk.place).stored_bytes = stored.size();
      compressed_[{chunk.place.column, chunk.place.first_row}] = stored;
    });
  }
  if (settings_.deflate_level > 0) return;
  const Chunk::Place& last = chunks.back().place;
  const std::uint64_t start = std::min(chunks.front().place.address, last.address);
  assembled_.start_flush(start, last.address + last.stored_bytes - start);
  update_reply([&](WorkReply& reply) { reply.chunks_written += chunks.size(); });
}

void Worker::write_compressed(const std::vector<Chunk::Place>& places) {
  for (const Chunk::Place& place : places) {
    std::unique_lock lock(mutex_);
    const auto chunk = compressed_.extract({place.column, place.first_row});
    lock.unlock();
    assembled_.write(place.address, chunk.mapped());
    assembled_.start_flush(place.address, place.stored_bytes);
  }
  update_reply([&](WorkReply& reply) { reply.chunks_written += places.size(); });
}

void Worker::update_reply(const std::function<void(WorkReply&)>& change) {
  {
    const std::scoped_lock lock(mutex_);
    change(reply_ ? *reply_ : reply_.emplace());
  }
  has_reply_.notify_one();
}

void Worker::catching_failure(std::size_t input, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    using Kind = WorkerFailure::Kind;
    const Kind kind = dynamic_cast<const BadInput*>(&error) != nullptr      ? Kind::bad_input
                      : dynamic_cast<const DamagedPart*>(&error) != nullptr ? Kind::damaged_part
                                                                            : Kind::other;
    update_reply([&](WorkReply& reply) {
      reply.has_failure = true;
      if (kind <= failure_.kind) return;
      failure_ = {kind, input, error.what()};
      error_ = std::current_exception();
    });
  }
}

}  // namespace fedreco
