#pragma once

// FRD files, which CMS's DAQ writes: an optional file header, then events, each a header and its fragments end to end.

#include <functional>

#include "daq/raw_event.hpp"
#include "io/file/input_file.hpp"
#include "io/file/output_file.hpp"

namespace fedreco::io {

using EventSink = std::function<void(daq::RawEvent)>;

/// How well the start of a file fits a format that has no magic number.
enum class Fit : std::uint8_t { no, truncated, whole, certain };

Fit fit_as_frd(const InputFile& file);

/// Damage within an event gives error records. A bad header or a truncated file throws an InputError.
void read_frd(const InputFile& file, const EventSink& sink);

/// Writes file header version 2 and event header version 6, or 4 for an event number that needs 64 bits.
class FrdWriter {
 public:
  explicit FrdWriter(const Destination& destination);

  /// Leaves out the fragments whose FED header or trailer is damaged, and returns their FED ids: a reader of FRD needs
  /// both to find a fragment. An event that was imported with a bad checksum is written with a bad checksum.
  std::vector<std::uint16_t> append(const daq::RawEvent& event);
  void publish();

 private:
  [[nodiscard]] std::vector<std::byte> file_header() const;

  BinaryWriter file_;
  daq::EventHeader first_;
  std::uint32_t events_ = 0;
};

}  // namespace fedreco::io
