#pragma once

#include "daq/detectors.hpp"
#include "daq/raw_event.hpp"
#include "io/file/output_file.hpp"
#include "io/store/event_file_writer.hpp"
#include "io/store/lineage.hpp"

namespace fedreco::io {

/// The groups in which a raw file holds a detector's list of fragments, and their bytes.
std::string fragments_group(daq::Detector detector);
std::string data_group(daq::Detector detector);

class RawWriter {
 public:
  RawWriter(const Destination& destination, const daq::FedAssignment& assignment, int deflate_level);

  /// The event must be within the limits of raw_event.hpp.
  void append(const daq::RawEvent& event) { append_events({&event, 1}); }
  /// Adds the simulation's truth for the event that was appended last.
  void append_truth(const CollectionBytes& truth) { writer_.append(truth); }

  /// `take_back` removes the events since the last `mark`.
  void mark() { writer_.mark(); }
  void take_back() { writer_.take_back(); }
  [[nodiscard]] std::string content_id() const { return id_.text(); }

  /// `origin` is the command that made the events, and `source` says in JSON what it made them from.
  void publish(const std::string& origin, const std::string& source, const std::optional<Lineage>& lineage = {});

 private:
  void append_events(std::span<const daq::RawEvent> events);
  void append_fragments(daq::Detector detector, std::span<const daq::RawEvent> events);

  daq::FedAssignment assignment_;
  ContentId id_;
  EventFileWriter writer_;
};

}  // namespace fedreco::io
