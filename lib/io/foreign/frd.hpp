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

/// An event's own header, and where its fragments are.
struct FrdRecord {
  daq::EventHeader header;
  std::uint16_t version = 0;
  std::uint64_t payload_at = 0;
  std::uint32_t payload_size = 0;
  std::uint32_t padding = 0;
  std::uint32_t checksum = 0;

  [[nodiscard]] std::uint64_t end() const { return payload_at + payload_size + padding; }
};

/// Calls `visit(index, record)` for each event. A bad header or a truncated file throws an InputError.
void for_each_frd_record(const InputFile& file, const std::function<void(std::size_t, const FrdRecord&)>& visit);

struct FrdFragment {
  std::uint16_t fed;
  Bytes bytes;
};

/// Reads an event's payload into `payload`, and returns its fragments in their order. Bytes that cannot be cut stay
/// together as the first fragment, with no FED.
std::vector<FrdFragment> read_frd_fragments(const InputFile& file, std::size_t index, const FrdRecord& record,
                                            std::vector<std::byte>& payload);
/// Damage within the event gives error records. `payload` is only a buffer.
daq::RawEvent read_frd_event(const InputFile& file, std::size_t index, const FrdRecord& record,
                             std::vector<std::byte>& payload);

/// Reads all events, in their order.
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
