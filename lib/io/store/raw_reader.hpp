#pragma once

#include "core/arena.hpp"
#include "daq/detectors.hpp"
#include "daq/fed_block.hpp"
#include "io/store/event_columns.hpp"
#include "io/store/lineage.hpp"

namespace fedreco::io {

/// Reads a raw file, and checks everything that it returns: every fragment lies within the bytes that come with it.
class RawReader {
 public:
  explicit RawReader(const std::filesystem::path& path);

  [[nodiscard]] std::size_t events() const { return file_.events(); }
  [[nodiscard]] bool made_by_simulate() const;
  /// The id that is stored in the file. Another program may have edited the data since.
  [[nodiscard]] std::string content_id() const;
  [[nodiscard]] Lineage lineage() const;
  [[nodiscard]] const EventFileReader& file() const { return file_; }

  [[nodiscard]] std::vector<daq::EventHeader> headers(EventRange range) const { return read_headers(file_, range); }
  /// What import found wrong with the events.
  [[nodiscard]] EventErrors import_errors(EventRange range) const;

  /// The offset of each event in the detector's bytes, followed by the end of the last event.
  [[nodiscard]] std::vector<std::int64_t> byte_offsets(daq::Detector detector, EventRange range) const;
  [[nodiscard]] bool has_bytes(daq::Detector detector, EventRange range) const {
    return byte_offsets(detector, {range.first, 0}) != byte_offsets(detector, {range.end(), 0});
  }
  [[nodiscard]] std::set<std::uint32_t> feds(daq::Detector detector, EventRange range) const;
  /// The range must hold less than 4 GiB of the detector's bytes.
  [[nodiscard]] daq::FedBlock read_block(daq::Detector detector, EventRange range, Arena& pinned) const;

  /// The fragments are sorted by FED id.
  [[nodiscard]] std::vector<daq::RawFragment> read_fragments(daq::Detector detector, std::size_t event) const;
  /// The fragments have the order that they had in the imported file.
  [[nodiscard]] daq::RawEvent read_event(std::size_t index) const;

 private:
  struct Index {
    std::vector<daq::Fragment> fragments;
    std::vector<std::uint32_t> offsets;
    std::size_t first_byte = 0;
    std::size_t bytes = 0;
  };

  [[nodiscard]] Index read_index(daq::Detector detector, EventRange range) const;
  void read_bytes(daq::Detector detector, std::size_t first, std::span<std::byte> into) const;

  EventFileReader file_;
  h5::Attributes root_;
};

}  // namespace fedreco::io
