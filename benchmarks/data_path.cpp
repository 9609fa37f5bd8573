// Times the data path of `fedreco run` alone, with the kernels replaced by stored results. Beside it, it times a plain
// read and write of the same numbers of bytes. docs/scaling.md explains the figures.
//
// usage: fedreco_benchmark_data_path RAW_FILE FOLDER [EVENTS [BLOCK_EVENTS [ROUNDS]]]
// Under mpirun it gives only the root rank's own work and the bytes written.

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <future>

#include "core/text.hpp"
#include "driver/run.hpp"
#include "io/file/file_system.hpp"
#include "io/file/write_behind.hpp"
#include "rounds.hpp"

namespace fedreco::benchmark {
namespace {

namespace fs = std::filesystem;

struct Settings {
  fs::path raw;
  fs::path folder;
  std::size_t events;
  std::size_t block_events;
  int rounds;
};

struct Cost {
  double seconds;
  double cpu_seconds;
};

class Meter {
 public:
  [[nodiscard]] Cost cost() const { return {watch_.seconds(), cpu_seconds() - cpu_before_}; }

 private:
  static double cpu_seconds() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  }

  Stopwatch watch_;
  double cpu_before_ = cpu_seconds();
};

/// Keeps this thread, and the threads that it starts, on the first few cores that it may use.
void use_cores(int count) {
  static const cpu_set_t allowed = [] {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return set;
  }();
  cpu_set_t chosen{};
  for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < count; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &chosen);
  }
  sched_setaffinity(0, sizeof chosen, &chosen);
}

/// A virtual machine may give idle memory back to its host, and the first write to such a page costs several times
/// more. Without this, whichever side happened to get those pages would lose.
void touch_free_memory(std::size_t bytes) {
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages != MAP_FAILED) munmap(pages, bytes);
}

/// Computes each block the first time that it comes, and afterwards hands out those results.
class StoredResults {
 public:
  BlockResults operator()(const JobConfig& config, Engine& engine, const BlockInput& input, Timers& timers) {
    const std::scoped_lock lock(mutex_);
    if (!meter) meter.emplace();
    const auto [block, is_new] = blocks_.try_emplace({io::EventId::of(input.headers.front()), input.headers.size()});
    if (is_new) {
      const BlockResults computed = compute_block(config, engine, input, timers);
      for (const CollectionBytes& group : computed.groups) {
        io::HostCollection& copy = block->second.emplace_back();
        copy.name = group.name;
        copy.offsets.assign(group.offsets.begin(), group.offsets.end());
        for (const auto& [info, bytes] : group.columns) copy.table.add({info, {bytes.begin(), bytes.end()}});
        bytes_ += copy.table.bytes();
      }
    }
    BlockResults results;
    for (const io::HostCollection& group : block->second) results.groups.push_back(group.view());
    return results;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// It starts with a job's first block, and so leaves out the loading of the conditions.
  std::optional<Meter> meter;

 private:
  std::mutex mutex_;
  std::map<std::pair<io::EventId, std::size_t>, std::vector<io::HostCollection>> blocks_;
  std::size_t bytes_ = 0;
};

struct PathRun {
  Cost cost;
  WorkCounters counters;
  double root_seconds;
  std::uint64_t output_bytes;
};

PathRun run_path(const World& world, const io::Paths& inputs, const fs::path& output, const std::string& keep,
                 std::size_t block_events, int threads, StoredResults& stored) {
  Job job;
  job.inputs = inputs;
  job.config.keep = {keep};
  job.config.resolve();
  job.block_events = block_events;
  job.launch_limit = {LaunchLimit::on_a_gpu};
  job.streams = job.threads = threads;
  RunOptions options;
  options.output = {output, true};
  options.inputs.files = inputs;
  options.compute = [&](const JobConfig& config, Engine& engine, const BlockInput& input, Timers& timers, Arena*) {
    return stored(config, engine, input, timers);
  };
  options.shows_progress = false;
  options.say = [](const std::string& /*line*/) {};
  stored.meter.reset();
  const RunSummary summary = run(world, job, options, options.say);
  PathRun result{stored.meter.value_or(Meter()).cost(), summary.total(),
                 seconds_in(summary.ranks.front().main_thread, "schedule"), 0};
  world.on_root([&] {
    result.output_bytes = fs::file_size(output);
    fs::remove(output);
  });
  return result;
}

/// Moves the path's bytes block by block, and writes in aligned requests of 1 MiB. `is_tuned` adds the hints that the
/// path gives to the file system. `results` is as large as the stored results, so that neither side finds its data in
/// the CPU's cache.
Cost run_plain(const fs::path& input, const fs::path& output, const PathRun& path, int threads, Bytes results,
               bool is_tuned) {
  constexpr std::size_t request = std::size_t{1} << 20U;
  const std::size_t blocks = path.counters.blocks;
  const std::size_t block_input = path.counters.bytes_read / blocks;
  const std::size_t blocks_in_file = std::max<std::size_t>(fs::file_size(input) / block_input, 1);
  const std::size_t writes = path.output_bytes / request;
  std::vector<std::vector<std::byte>> buffers(threads, std::vector<std::byte>(block_input));
  touch_free_memory(path.output_bytes);

  const Meter meter;
  const io::PlainFile from = io::PlainFile::open_to_read(input);
  const io::PlainFile to = io::PlainFile::create(output);
  if (is_tuned && io::FileSystem::of(output).likes_reserving) to.reserve(0, writes * request);
  io::WriteBehind behind(to);
  std::atomic<std::size_t> next = 0;
  const auto work = [&](std::span<std::byte> buffer) {
    for (std::size_t block = next++; block < blocks; block = next++) {
      static_cast<void>(from.read(block % blocks_in_file * block_input, buffer));
      for (std::size_t i = block * writes / blocks; i < (block + 1) * writes / blocks; ++i) {
        to.write(i * request, results.subspan(i % (results.size() / request) * request, request));
        if (is_tuned) behind.finish(i * request, request);
      }
    }
  };
  std::vector<std::future<void>> running;
  for (std::vector<std::byte>& buffer : buffers)
    running.push_back(std::async(std::launch::async, work, std::span(buffer)));
  for (std::future<void>& thread : running) thread.get();
  to.flush();
  const Cost cost = meter.cost();
  fs::remove(output);
  return cost;
}

void measure(const World& world, const Settings& settings, const std::string& keep) {
  const auto& [raw, folder, wanted, block_events, rounds] = settings;
  const fs::path output = folder / "data-path.h5";
  StoredResults stored;
  const fs::path own_output = folder / fmt::format("data-path-{}.h5", world.rank());
  const std::size_t distinct =
      run_path(World(world, world.size()), {raw}, own_output, keep, block_events, 1, stored).counters.events;
  const io::Paths inputs((wanted + distinct - 1) / distinct, raw);
  const std::vector<std::byte> results(std::max(stored.bytes(), std::size_t{1} << 20U), std::byte{1});
  const double per_event = 1e3 / static_cast<double>(inputs.size() * distinct);

  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    if (world.size() == 1) use_cores(1);
    touch_free_memory(inputs.size() * stored.bytes() / world.size());
    const PathRun one = run_path(world, inputs, output, keep, block_events, 1, stored);
    figures.add("MB read per event", 1e-9 * per_event * static_cast<double>(one.counters.bytes_read));
    figures.add("MB of output per event", 1e-9 * per_event * static_cast<double>(one.output_bytes));
    figures.add("bytes written / output",
                static_cast<double>(one.counters.bytes_written) / static_cast<double>(one.output_bytes));
    figures.add("root rank's own work, microseconds per event", 1e3 * per_event * one.root_seconds);
    if (world.size() > 1) continue;
    const Cost plain = run_plain(raw, output, one, 1, results, false);
    const Cost tuned = run_plain(raw, output, one, 1, results, true);
    use_cores(2);
    touch_free_memory(one.output_bytes);
    const PathRun two = run_path(world, inputs, output, keep, block_events, 2, stored);
    const Cost plain_two = run_plain(raw, output, one, 2, results, false);
    figures.add("path, CPU ms per event", per_event * one.cost.cpu_seconds);
    figures.add("plain, CPU ms per event", per_event * plain.cpu_seconds);
    figures.add("path / plain, CPU time", one.cost.cpu_seconds / plain.cpu_seconds);
    figures.add("path / plain with the same hints, CPU time", one.cost.cpu_seconds / tuned.cpu_seconds);
    figures.add("path, thousand events/s on one core", 1 / (per_event * one.cost.seconds));
    figures.add("path, two cores / one", one.cost.seconds / two.cost.seconds);
    figures.add("plain, two cores / one", plain.seconds / plain_two.seconds);
    figures.add("cores for 10,000 events/s", 10 * per_event * one.cost.cpu_seconds);
  }
  if (!world.is_root()) return;
  fmt::print("--keep {}: {} events in blocks of {} on {} ranks, in {}\n", keep, inputs.size() * distinct, block_events,
             world.size(), folder.string());
  figures.print();
}

}  // namespace
}  // namespace fedreco::benchmark

int main(int count, char** words) try {
  const auto number = [&](int place, int usual) {
    return count > place ? fedreco::parse_number<int>(words[place]).value_or(0) : usual;
  };
  const int events = number(3, 3200);
  const int block_events = number(4, 320);
  const int rounds = number(5, 5);
  if (count < 3 || count > 6 || std::min({events, block_events, rounds}) < 1) {
    fmt::print(stderr, "usage: fedreco_benchmark_data_path RAW_FILE FOLDER [EVENTS [BLOCK_EVENTS [ROUNDS]]]\n");
    return 2;
  }
  const fedreco::World world;
  const fedreco::Backend backend(1);
  fedreco::benchmark::Settings settings{words[1], words[2], static_cast<std::size_t>(events),
                                        static_cast<std::size_t>(block_events), rounds};
  fedreco::benchmark::measure(world, settings, "default");
  settings.events *= 4;  // Its output is much smaller, so a job of the same length has more events.
  fedreco::benchmark::measure(world, settings, "objects");
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
