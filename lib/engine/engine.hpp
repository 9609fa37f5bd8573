#pragma once

#include <memory>

#include "core/runtime/backend.hpp"
#include "core/runtime/timers.hpp"
#include "detectors/tables.hpp"
#include "engine/block_input.hpp"

namespace fedreco {

/// Runs a job's steps on one block at a time. The driver reaches Kokkos only through this class.
class Engine {
 public:
  /// Call JobConfig::resolve on `config` first.
  Engine(const JobConfig& config, const Tuning& tuning);
  /// Makes one engine for each of `count` threads. Each has its own execution-space instance. They share their
  /// conditions.
  static std::vector<std::unique_ptr<Engine>> side_by_side(const JobConfig& config, const Tuning& tuning, int count);
  /// How many engines keep this back end busy.
  static int usual_count(const Tuning& tuning);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Copies the tables for that event to the device, unless they are already there. The next blocks may hold any events
  /// that may share a block with it: see Tables. `conditions` must outlive this.
  void use_conditions(const io::Conditions& conditions, const EventKey& key);

  /// Returns the kept collections, in host memory. They are valid until the next call, or, if they go to the pinned
  /// arena `results`, until that is reset. If the job skims, it returns all collections that the job uses, still whole
  /// and on the device, and `skim` must follow.
  const std::vector<CollectionBytes>& process(const BlockInput& input, Timers& timers, Arena* results = nullptr);

  /// Replaces the collections by what the job keeps of them, as `process` would return it. Returns a flag for each
  /// event, which is 1 if the event is selected.
  std::span<const std::uint8_t> skim(std::size_t events, std::vector<CollectionBytes>& collections, Timers& timers);

  /// After this, `process` copies only the error collections to the host.
  void leave_results_on_device();

  /// These copy a collection, unless it is already on that side. The copy is valid until the next block.
  [[nodiscard]] CollectionBytes to_host(const CollectionBytes& collection);
  [[nodiscard]] CollectionBytes to_device(CollectionBytes collection);

  /// A flag for each event of the last block, which is not 0 if the step gave up. It is empty if the step never gives
  /// up.
  [[nodiscard]] std::span<const std::uint8_t> failed_events(const std::string& step) const;

  /// The error collections of the last block, in host memory, whether they are kept or not.
  [[nodiscard]] const std::vector<CollectionBytes>& errors() const;

  /// Frees the buffers. Call it after an OutOfMemory.
  void release_buffers();

  /// The number of rows made so far in each collection, whether it is kept or not.
  [[nodiscard]] const Totals<std::int64_t>& rows() const;

 private:
  struct State;
  explicit Engine(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace fedreco
