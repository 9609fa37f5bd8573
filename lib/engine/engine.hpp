#pragma once

#include <array>
#include <memory>

#include "core/runtime/backend.hpp"
#include "core/runtime/timers.hpp"
#include "daq/fed_block.hpp"
#include "daq/raw_event.hpp"
#include "detectors/job_config.hpp"
#include "detectors/tables.hpp"

namespace fedreco {

/// A block's fragments in pinned memory. Only the detectors that the job's steps read need be there.
struct BlockInput {
  std::array<daq::FedBlock, daq::detectors.size()> blocks;
  std::vector<daq::EventHeader> headers;  ///< For the output; no step reads them.
  std::span<const std::uint64_t> times;   ///< Of the events. Empty if none is known.

  daq::FedBlock& operator[](daq::Detector detector) { return blocks.at(static_cast<std::size_t>(detector)); }
  const daq::FedBlock& operator[](daq::Detector detector) const {
    return blocks.at(static_cast<std::size_t>(detector));
  }
};

/// Runs a job's steps on one block at a time. It is the only part of a job that touches Kokkos.
class Engine {
 public:
  /// The job must be resolved.
  Engine(const JobConfig& config, const Tuning& tuning);
  /// Engines for as many threads, each on an execution-space instance of its own. They share their conditions.
  static std::vector<std::unique_ptr<Engine>> side_by_side(const JobConfig& config, const Tuning& tuning, int count);
  /// How many engines keep this back end busy.
  static int usual_count(const Tuning& tuning);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Copies the tables that hold for that event to the device, unless they are there. `conditions` must outlive this.
  void use_conditions(const io::Conditions& conditions, const EventKey& key);

  /// The kept collections, in host memory, until the next call.
  const std::vector<CollectionBytes>& process(const BlockInput& input, Timers& timers);

  /// For the last block: not 0 for each event that the step gave up. Empty for a step that never does.
  [[nodiscard]] std::span<const std::uint8_t> failed_events(const std::string& step) const;

  /// For the last block, in host memory: the error collections, kept or not.
  [[nodiscard]] const std::vector<CollectionBytes>& errors() const;

  /// Frees the buffers, as after an OutOfMemory.
  void release_buffers();

  /// The rows made so far, of collections that are kept or not.
  [[nodiscard]] const Totals<std::int64_t>& rows() const;

 private:
  struct State;
  explicit Engine(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace fedreco
