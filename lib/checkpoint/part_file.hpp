#pragma once

// A part holds the blocks that one rank computed in one attempt. It has a data file and an index file, and
// docs/campaigns.md gives their layout.

#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "io/file/plain_file.hpp"
#include "io/store/event_file_reader.hpp"

namespace fedreco {

/// The names of the files in OUTPUT.parts.
struct PartNames {
  std::filesystem::path folder;

  explicit PartNames(const std::filesystem::path& output) : folder(output.string() + ".parts") {}

  [[nodiscard]] std::filesystem::path job_json() const { return folder / "job.json"; }
  [[nodiscard]] std::filesystem::path data(std::uint64_t part) const { return numbered(part, "data"); }
  [[nodiscard]] std::filesystem::path index(std::uint64_t part) const { return numbered(part, "index"); }
  [[nodiscard]] std::filesystem::path assembled(std::uint64_t attempt) const { return numbered(attempt, "h5.tmp"); }
  /// The numbers of the parts that have an index, sorted.
  [[nodiscard]] std::vector<std::uint64_t> parts() const;

 private:
  [[nodiscard]] std::filesystem::path numbered(std::uint64_t number, const char* ending) const;
};

/// What is needed to read and check index entries. Each entry's checksum starts from a key of its job and input, so an
/// entry of another job is never accepted.
struct PartKeys {
  std::size_t groups = 0;
  std::vector<std::uint32_t> of_inputs;
  /// False for older checkpoints, whose entries lack `events_given_up` and `input_checksum`.
  bool has_extended_entries = true;
};

/// The results of one launch. Its columns are stored one after another in a part.
struct StoredBlock {
  std::uint64_t part = 0;
  std::size_t input = 0;
  io::EventRange events;
  std::uint64_t offset = 0;  ///< In bytes of the part's content. The page checksums are not counted.
  std::uint64_t bytes = 0;
  std::size_t events_with_errors = 0;
  std::vector<std::uint64_t> rows;  ///< The number of rows in each group.
  std::size_t events_given_up = 0;
  std::uint64_t input_checksum = 0;  ///< See checksum_of_input.

  static auto fields(auto& self) {
    return std::tie(self.part, self.input, self.events, self.offset, self.bytes, self.events_with_errors, self.rows,
                    self.events_given_up, self.input_checksum);
  }
};

/// Writes one part. It creates the files when they are first needed.
class PartWriter {
 public:
  PartWriter(PartNames names, std::uint64_t part, PartKeys keys)
      : names_(std::move(names)), part_(part), keys_(std::move(keys)) {}

  /// Stores the columns, and records their position in `block`. Several threads may call it at the same time.
  void append(std::span<const Bytes> columns, StoredBlock& block);
  /// Makes appended blocks survive any crash. It flushes the data first, and only then lists the blocks in the index.
  void commit(std::span<const StoredBlock> blocks);

 private:
  const io::PlainFile& data_file();

  PartNames names_;
  std::uint64_t part_;
  PartKeys keys_;
  std::mutex mutex_;
  std::unique_ptr<io::PlainFile> data_;
  std::unique_ptr<io::PlainFile> index_;
  std::uint64_t pages_ = 0;
  std::uint64_t index_bytes_ = 0;
};

class DamagedPart : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class PartReader {
 public:
  explicit PartReader(PartNames names) : names_(std::move(names)) {}

  /// Throws DamagedPart if a checksum is wrong or the part is too short.
  void read(std::uint64_t part, std::uint64_t offset, std::span<std::byte> into);

 private:
  PartNames names_;
  std::map<std::uint64_t, io::PlainFile> open_;
  std::vector<std::byte> pages_;
};

struct PartIndex {
  std::vector<StoredBlock> blocks;
  std::size_t damaged = 0;  ///< The number of entries that have a wrong checksum, or whose data are missing.
};

PartIndex read_index(const PartNames& names, std::uint64_t part, const PartKeys& keys);

/// Reads all committed data of a part, and erases the index entries of the damaged blocks.
void erase_damaged_entries(const PartNames& names, std::uint64_t part, const PartKeys& keys);

}  // namespace fedreco
