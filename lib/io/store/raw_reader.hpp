#pragma once

#include "io/store/event_source.hpp"

namespace fedreco::io {

/// Reads a raw file, and checks everything that it returns: every fragment lies within the bytes that come with it.
/// The first release stored the FEDs of the Phase-0 pixels under 'other'. They are returned as the pixels' fragments.
class RawReader : public EventSource {
 public:
  explicit RawReader(const std::filesystem::path& path);

  [[nodiscard]] const EventFileReader& file() const { return file_; }

  [[nodiscard]] std::size_t events() const override { return file_.events(); }
  [[nodiscard]] std::vector<daq::EventHeader> headers(EventRange range) const override { return file_.headers(range); }
  [[nodiscard]] bool made_by_simulate() const override;
  [[nodiscard]] std::string content_id() const override;
  [[nodiscard]] Lineage lineage() const override;
  [[nodiscard]] bool has_bytes(daq::Detector detector, EventRange range) const override;
  [[nodiscard]] daq::FedIds feds(daq::Detector detector, EventRange range) const override;
  [[nodiscard]] std::vector<std::int64_t> bytes_to_read(const Detectors& detectors, EventRange range) const override;
  [[nodiscard]] RawBlock read(const Detectors& detectors, EventRange range, Arena& pinned) const override;

  /// The fragments have the order that they had in the imported file.
  [[nodiscard]] daq::RawEvent read_event(std::size_t index) const;

 private:
  struct Index {
    std::vector<daq::Fragment> fragments;
    std::vector<std::uint32_t> offsets;
    std::size_t first_byte = 0;
    std::size_t bytes = 0;
  };

  [[nodiscard]] EventErrors import_errors(EventRange range) const;
  [[nodiscard]] daq::FedBlock read_block(daq::Detector detector, EventRange range, Arena& pinned) const;
  /// The offset of each event in the stored bytes of a detector, followed by the end of the last event.
  [[nodiscard]] std::vector<std::int64_t> byte_offsets(daq::Detector detector, EventRange range) const;
  [[nodiscard]] Index read_index(daq::Detector detector, EventRange range) const;
  void read_bytes(daq::Detector detector, std::size_t first, std::span<std::byte> into) const;
  /// Appends the fragments that are stored under a detector to their events, in the order of their FED ids.
  void read_fragments(daq::Detector detector, std::size_t first, std::span<daq::RawEvent> events) const;

  /// Whether a fragment that has this id and is stored under 'other' may belong to the pixels.
  [[nodiscard]] bool may_be_misplaced(std::uint32_t fed) const;
  /// Whether some of the detector's fragments may be stored in the wrong group.
  [[nodiscard]] bool needs_regrouping(daq::Detector detector, EventRange range) const;
  /// The events with only that detector's fragments, as `import` groups them now.
  [[nodiscard]] std::vector<daq::RawEvent> regrouped(daq::Detector detector, EventRange range) const;
  /// The FED ids that the user assigned to 'other'.
  [[nodiscard]] const daq::FedIds& assigned_to_other() const;

  EventFileReader file_;
  h5::Attributes root_;
  mutable std::optional<daq::FedIds> assigned_to_other_;
};

}  // namespace fedreco::io
