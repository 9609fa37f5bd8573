#pragma once

#include <set>

#include "core/arena.hpp"
#include "daq/detectors.hpp"
#include "daq/fed_block.hpp"
#include "io/store/event_columns.hpp"
#include "io/store/lineage.hpp"

namespace fedreco::io {

/// Some events, with their fragments in pinned memory.
struct RawBlock {
  std::array<daq::FedBlock, daq::detectors.size()> blocks;  ///< By detector. Those that were not asked for are empty.
  std::vector<daq::EventHeader> headers;
  EventErrors import_errors;  ///< What was found wrong with each event's container.
};

/// A file of raw data that a job can read. Every fault is an InputError. One thread uses it at a time.
class EventSource : public EventList {
 public:
  using Detectors = std::set<daq::Detector>;

  [[nodiscard]] virtual bool made_by_simulate() const = 0;
  /// An id that costs little to get. An edit of the data need not change it.
  [[nodiscard]] virtual std::string content_id() const = 0;
  [[nodiscard]] virtual Lineage lineage() const = 0;

  [[nodiscard]] virtual bool has_bytes(daq::Detector detector, EventRange range) const = 0;
  [[nodiscard]] virtual daq::FedIds feds(daq::Detector detector, EventRange range) const = 0;

  /// The number of bytes that `read` reads for each event.
  [[nodiscard]] virtual std::vector<std::int64_t> bytes_to_read(const Detectors& detectors, EventRange range) const = 0;
  /// The range must hold less than 4 GiB.
  [[nodiscard]] virtual RawBlock read(const Detectors& detectors, EventRange range, Arena& pinned) const = 0;
};

}  // namespace fedreco::io
