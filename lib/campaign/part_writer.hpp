#pragma once

#include "campaign/block_reader.hpp"
#include "campaign/parts_folder.hpp"
#include "io/event_file_writer.hpp"

namespace fedreco::campaign {

/// The status of a step in an event, in the column events/status_STEP. 2 is reserved for a step that gave up.
enum class StepStatus : std::uint8_t { done = 0, absent = 1, failed = 2 };

/// Consecutive events of the output that stand together in one rank's part.
struct Piece {
  std::size_t first_output_event;
  std::size_t first_part_event;
  std::size_t events;
  std::size_t rank;
};

/// The layout of a group of the output.
struct GroupSchema {
  std::string name;
  bool has_offsets;
  std::vector<ColumnInfo> columns;
};

/// Takes one rank's blocks from the input through the engine into its part: an output file with only those events.
class PartWriter {
 public:
  PartWriter(const Task& task, const io::Conditions& conditions, const PartNames& names, int rank, int deflate_level);

  void add(const Stretch& block);
  /// Closes the part and renames it, so that a committed part is always whole.
  void commit(const io::h5::Attributes& root);

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] const std::vector<GroupSchema>& schema() const { return schema_; }
  /// These two have the same names on every rank.
  [[nodiscard]] const Timers& timers() const { return timers_; }
  [[nodiscard]] Totals<std::int64_t> rows() const;

 private:
  void process(const BlockInput& input, std::span<const daq::EventHeader> headers, io::EventErrors import_errors);
  void append(const CollectionView& collection);

  const Task& task_;
  const io::Conditions& conditions_;
  PartNames names_;
  int rank_;
  BlockReader reader_;
  Arena input_memory_;
  Engine engine_;
  io::EventFileWriter writer_;
  Timers timers_;
  std::int64_t errors_only_import_found_ = 0;
  std::vector<Piece> pieces_;
  std::vector<GroupSchema> schema_;
};

}  // namespace fedreco::campaign
