#pragma once

#include <array>
#include <set>

#include "core/arena.hpp"
#include "core/runtime/backend.hpp"
#include "daq/fed_block.hpp"
#include "daq/raw_event.hpp"
#include "detectors/job_config.hpp"
#include "io/store/event_columns.hpp"

namespace fedreco {

/// The fragments of some events, in pinned memory. It holds only the detectors that the job's steps read.
struct BlockInput {
  std::array<daq::FedBlock, daq::detectors.size()> blocks;
  std::vector<daq::EventHeader> headers;  ///< They go to the output, and choose each event's beam spot.
  std::span<const std::uint64_t> times;   ///< The time of each event. It is empty if no time is known.
  io::EventErrors import_errors;          ///< What was found wrong with each event's container.

  daq::FedBlock& operator[](daq::Detector detector) { return blocks.at(static_cast<std::size_t>(detector)); }
  const daq::FedBlock& operator[](daq::Detector detector) const {
    return blocks.at(static_cast<std::size_t>(detector));
  }

  /// Sets the times too.
  void set_headers(std::vector<daq::EventHeader> event_headers, Arena& pinned);
};

/// A block without events. The steps make all their collections for it, with no rows.
BlockInput empty_block(Arena& pinned);

std::set<daq::Detector> detectors_read_by(const JobConfig& config);

/// A block with a lot of raw data goes through the kernels in several launches, which limits the memory. The working
/// memory is up to 20 times the raw data.
struct LaunchLimit {
  static constexpr std::int64_t on_a_cpu = 24 << 20;
  static constexpr std::int64_t on_a_gpu = 256 << 20;
  std::int64_t bytes = Backend::is_gpu() ? on_a_gpu : on_a_cpu;

  /// Given the bytes of raw data in each event, returns how many of the first events fit: at least one.
  [[nodiscard]] std::size_t events_that_fit(std::span<const std::int64_t> event_bytes) const;
  /// No launch has more events than this, however small they are.
  [[nodiscard]] std::size_t most_events() const;
};

}  // namespace fedreco
