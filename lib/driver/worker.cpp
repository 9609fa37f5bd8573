#include "driver/worker.hpp"

#include <algorithm>

#include "core/runtime/placement.hpp"

namespace fedreco {

Worker::Worker(WriterSettings settings, std::vector<InputRecord> inputs, std::span<Stream> streams,
               std::size_t file_threads)
    : settings_(std::move(settings)),
      inputs_(std::move(inputs)),
      file_(io::PlainFile::open_to_write(settings_.file)),
      pool_(file_threads) {
  for (Stream& stream : streams) feeds_.push_back({stream});
  try {
    for (Feed& feed : feeds_) threads_.push_back(std::async(std::launch::async, [&] { compute_all(feed); }));
  } catch (const std::exception&) {
    stop();
    throw;
  }
}

Worker::~Worker() { stop(); }

void Worker::submit(WorkRequest request) {
  for (BlockPlace& place : request.block_places) blocks_.place(std::move(place));
  if (!request.seals.empty()) blocks_.seal(std::move(request.seals));
  if (!request.chunk_places.empty()) {
    pool_.submit([this, places = std::move(request.chunk_places)] {
      outbox_.catching_failure([&] { chunks_.write_compressed(places); });
    });
  }
  const Lock lock(mutex_);
  for (Assignment& assignment : request.assignments) {
    const Slot slot(this, [this](void* /*worker*/) { outbox_.post([](WorkReply& reply) { ++reply.free_slots; }); });
    if (assignment.block) enqueue({*assignment.block, slot});
    start_reading();
    if (assignment.chunks.empty() && assignment.copies.empty()) continue;
    pool_.submit([this, slot, work = std::move(assignment)] {
      outbox_.catching_failure([&] {
        for (const Copy& copy : work.copies) blocks_.copy(copy);
        chunks_.fill(work.chunks, is_stopping_);
      });
    });
  }
  if (!request.is_last) return;
  is_stopping_ = true;
  blocks_.stop();
  has_read_.notify_all();
}

std::optional<WorkReply> Worker::take_reply() {
  Lock lock(mutex_);
  const auto is_busy = [](const Feed& feed) { return feed.is_reading || feed.ready || feed.is_computing; };
  const bool is_idle = unread_.empty() && std::ranges::none_of(feeds_, is_busy);
  lock.unlock();
  blocks_.commit_if_due(is_idle);
  return outbox_.take();
}

void Worker::stop() {
  submit(WorkRequest::last());
  for (const std::future<void>& thread : threads_) thread.wait();
  pool_.wait();
  blocks_.wait_for_commit();
}

void Worker::enqueue(Work work, std::size_t without_first) {
  io::EventRange& events = work.range.events;
  events = {events.first + without_first, events.count - without_first};
  if (events.count > 0) unread_.emplace(StoredBlock::Key(work.range.input, events.first), work);
}

void Worker::start_reading() {
  // A stream that has nothing to compute is served first.
  for (const bool is_ahead : {false, true}) {
    for (Feed& feed : feeds_) {
      if (unread_.empty() || is_stopping_) return;
      if (feed.is_reading || feed.ready || feed.is_paused || feed.is_computing != is_ahead) continue;
      if (is_ahead && !feed.stream.overlaps_launches()) continue;
      Work work = std::move(unread_.extract(unread_.begin()).mapped());
      const std::size_t count = std::min(work.range.events.count, feed.stream.next_launch_size());
      enqueue(work, count);
      work.range.events.count = count;
      feed.is_reading = true;
      pool_.submit([this, &feed, work]() mutable { read(feed, std::move(work)); });
    }
  }
}

void Worker::read(Feed& feed, Work work) {
  const Stopwatch watch;
  Launch launch{std::move(work), {}, {}};
  try {
    if (!is_stopping_) launch.input = feed.stream.read(inputs_.at(launch.work.range.input), launch.work.range);
  } catch (const std::exception&) {
    launch.error = std::current_exception();
  }
  outbox_.count("read", watch.seconds());
  const Lock lock(mutex_);
  if (!launch.error) {
    enqueue(launch.work, launch.input.range.events.count);
    launch.work.range = launch.input.range;
  }
  feed.ready = std::move(launch);
  feed.is_reading = false;
  start_reading();
  has_read_.notify_all();
}

void Worker::compute_all(Feed& feed) {
  free_thread_from_first_core();
  for (Lock lock(mutex_);; lock.lock()) {
    const Stopwatch watch;
    feed.is_computing = false;
    start_reading();
    has_read_.wait(lock, [&] { return is_stopping_ || feed.ready; });
    feed.stream.timers().add("wait", watch.seconds());
    if (is_stopping_ || !feed.ready) return;
    const Launch launch = std::move(*feed.ready);
    feed.ready.reset();
    feed.is_computing = true;
    const std::span<Arena> buffers = feed.stream.result_buffers();
    start_reading();
    lock.unlock();
    outbox_.catching_failure([&] { compute(feed, launch, buffers); }, launch.work.range.input);
  }
}

void Worker::compute(Feed& feed, const Launch& launch, std::span<Arena> buffers) try {
  if (launch.error) std::rethrow_exception(launch.error);
  const Stopwatch watch;
  // The buffers are taken in turn, so that the memory in use does not depend on the luck of a job.
  Arena& memory = blocks_.free_buffer(buffers, feed.launches++);
  feed.stream.timers().add("wait", watch.seconds());
  if (!is_stopping_) blocks_.add(feed.stream.compute(launch.input, memory));
} catch (const OutOfMemory& error) {
  make_room(feed, launch.work, error);
}

void Worker::make_room(Feed& feed, const Work& failed, const OutOfMemory& error) {
  Lock lock(mutex_);
  feed.is_paused = true;
  has_read_.wait(lock, [&] { return !feed.is_reading; });
  if (feed.ready) enqueue(feed.ready->work);
  feed.ready.reset();
  start_reading();
  lock.unlock();
  blocks_.vacate(feed.stream.all_result_buffers());
  // No other thread touches a stream while it is paused.
  feed.stream.shrink(inputs_.at(failed.range.input), failed.range.events, error);
  lock.lock();
  feed.is_paused = false;
  enqueue(failed);
}

}  // namespace fedreco
