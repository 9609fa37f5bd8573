#pragma once

// A part belongs to one rank in one attempt. Its index lists the blocks that the rank has committed. Its data file
// holds those of them that could not go straight into the draft of the output. docs/campaigns.md gives their layout.

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "checkpoint/stored_block.hpp"
#include "io/file/plain_file.hpp"

namespace fedreco {

/// The names of the files in OUTPUT.parts.
struct PartNames {
  std::filesystem::path folder;

  explicit PartNames(const std::filesystem::path& output) : folder(output.string() + ".parts") {}

  [[nodiscard]] std::filesystem::path job_json() const { return folder / "job.json"; }
  [[nodiscard]] std::filesystem::path data(std::uint64_t part) const { return numbered(part, "data"); }
  [[nodiscard]] std::filesystem::path index(std::uint64_t part) const { return numbered(part, "index"); }
  [[nodiscard]] std::filesystem::path assembled(std::uint64_t attempt) const { return numbered(attempt, "h5.tmp"); }
  [[nodiscard]] std::filesystem::path draft(std::uint64_t attempt) const { return numbered(attempt, "draft"); }
  /// An empty file. It says that no process writes to that draft any more.
  [[nodiscard]] std::filesystem::path release(std::uint64_t attempt) const { return numbered(attempt, "free"); }
  /// The numbers of the parts that have an index, sorted.
  [[nodiscard]] std::vector<std::uint64_t> parts() const { return numbers_with("index"); }
  [[nodiscard]] std::vector<std::uint64_t> drafts() const { return numbers_with("draft"); }

 private:
  [[nodiscard]] std::vector<std::uint64_t> numbers_with(const char* ending) const;
  [[nodiscard]] std::filesystem::path numbered(std::uint64_t number, const char* ending) const;
};

/// What is needed to read and check index entries. Each entry's checksum starts from a key of its job and input, so an
/// entry of another job is never accepted.
struct PartKeys {
  std::size_t groups = 0;
  std::vector<std::uint32_t> of_inputs;
  /// The number of datasets. It is 0 for a checkpoint of version 1, whose entries end after the rows.
  std::size_t columns = 0;
};

/// Writes one part. It creates the files when they are first needed.
class PartWriter {
 public:
  PartWriter(PartNames names, std::uint64_t part, PartKeys keys)
      : names_(std::move(names)), part_(part), keys_(std::move(keys)) {}

  /// Stores the columns, and records their position in `block`. Several threads may call it at the same time.
  void append(std::span<const Bytes> columns, StoredBlock& block);
  /// Makes blocks survive any crash. It flushes the part's data first, and only then lists the blocks in the index. The
  /// caller must have flushed the draft, if any of them is there.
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

class PartReader {
 public:
  explicit PartReader(PartNames names) : names_(std::move(names)) {}

  /// Throws DamagedBlock if a checksum is wrong or the part is too short.
  void read(std::uint64_t part, std::uint64_t offset, std::span<std::byte> into);

 private:
  PartNames names_;
  std::map<std::uint64_t, io::PlainFile> open_;
  std::vector<std::byte> pages_;
};

struct PartIndex {
  std::vector<StoredBlock> blocks;
  std::set<std::uint64_t> drafts;  ///< Those that any sound entry points into.
  std::size_t damaged = 0;         ///< The number of entries that have a wrong checksum, or whose data are missing.
};

PartIndex read_index(const PartNames& names, std::uint64_t part, const PartKeys& keys);

/// Erases the index entries of the blocks for which `is_damaged` returns true.
void erase_entries(const PartNames& names, std::uint64_t part, const PartKeys& keys,
                   const std::function<bool(const StoredBlock&)>& is_damaged);

}  // namespace fedreco
