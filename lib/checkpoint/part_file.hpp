#pragma once

// A part holds what one rank computed in one attempt. docs/campaigns.md has the layout of its two files.

#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "io/file/plain_file.hpp"
#include "io/store/event_file_reader.hpp"

namespace fedreco {

/// The names within OUTPUT.parts.
struct PartNames {
  std::filesystem::path folder;

  explicit PartNames(const std::filesystem::path& output) : folder(output.string() + ".parts") {}

  [[nodiscard]] std::filesystem::path job_json() const { return folder / "job.json"; }
  [[nodiscard]] std::filesystem::path data(std::uint64_t part) const { return numbered(part, "data"); }
  [[nodiscard]] std::filesystem::path index(std::uint64_t part) const { return numbered(part, "index"); }
  [[nodiscard]] std::filesystem::path assembled(std::uint64_t attempt) const { return numbered(attempt, "h5.tmp"); }
  /// Those that have an index, by number.
  [[nodiscard]] std::vector<std::uint64_t> parts() const;

 private:
  [[nodiscard]] std::filesystem::path numbered(std::uint64_t number, const char* ending) const;
};

/// What ties an index entry to its job, so that no other job's can be taken for one of its own.
struct PartKeys {
  std::size_t groups = 0;
  std::vector<std::uint32_t> of_inputs;
  bool has_extended_entries = true;  ///< False where entries lack `events_given_up` and `input_checksum`.
};

/// The results of one launch: its columns end to end, somewhere in a part.
struct StoredBlock {
  std::uint64_t part = 0;
  std::size_t input = 0;
  io::EventRange events;
  std::uint64_t offset = 0;  ///< In the part's content, which does not count the checksums.
  std::uint64_t bytes = 0;
  std::size_t events_with_errors = 0;
  std::vector<std::uint64_t> rows;  ///< Of each group.
  std::size_t events_given_up = 0;
  std::uint64_t input_checksum = 0;  ///< See checksum_of_input.

  static auto fields(auto& self) {
    return std::tie(self.part, self.input, self.events, self.offset, self.bytes, self.events_with_errors, self.rows,
                    self.events_given_up, self.input_checksum);
  }
};

/// Its files are made when they are first needed.
class PartWriter {
 public:
  PartWriter(PartNames names, std::uint64_t part, PartKeys keys)
      : names_(std::move(names)), part_(part), keys_(std::move(keys)) {}

  /// Stores the columns, and notes where in `block`. Threads may call it at the same time.
  void append(std::span<const Bytes> columns, StoredBlock& block);
  /// Makes appended blocks outlast any crash: flushes the data, and only then lists them in the index.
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
  std::size_t damaged = 0;  ///< Entries with a wrong checksum, or whose data are not there.
};

PartIndex read_index(const PartNames& names, std::uint64_t part, const PartKeys& keys);

/// Reads all of a part's committed data, and strikes the blocks that are damaged from its index.
void erase_damaged_entries(const PartNames& names, std::uint64_t part, const PartKeys& keys);

}  // namespace fedreco
