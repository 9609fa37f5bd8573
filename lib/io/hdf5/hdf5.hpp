#pragma once

// A thin layer over HDF5's C interface. Only one thread at a time is inside HDF5, and threads must not share a Dataset.
// A failure throws an InputError if the file is being read, and a std::runtime_error if it is being written. Both
// messages name the file and the place in it.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/column.hpp"

namespace fedreco::io::h5 {

using Attribute = std::variant<std::int64_t, std::string>;
using Attributes = std::map<std::string, Attribute>;

/// Datasets are checksummed in chunks of about this size. Larger chunks need fewer calls into HDF5, but make it
/// slower to read a single event.
inline constexpr std::size_t chunk_bytes = 256 << 10;
std::size_t chunk_rows(const ColumnInfo& column);

/// The room that HDF5 may need at the start of a file.
inline constexpr std::size_t header_bytes = 1024;

/// A parallel HDF5 calls MPI when it starts, so the main thread must start it before another thread uses it.
void start_library();

struct OpenFile;
class ChunkReader;

class Handle {
 public:
  Handle() = default;
  explicit Handle(std::int64_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept;
  ~Handle();

  operator std::int64_t() const { return id_; }  // NOLINT(google-explicit-constructor)
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_ = -1;
};

/// A column: one or two dimensions of numbers.
class Dataset {
 public:
  [[nodiscard]] const ColumnInfo& info() const { return info_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

  /// Fills `into` with whole rows. Chunks as fedreco writes them are read, checked and inflated outside HDF5, with no
  /// lock, on all idle threads of the caller's ThreadPool.
  void read(std::size_t first_row, std::span<std::byte> into) const;
  void write(std::size_t first_row, Bytes rows);
  void append(Bytes rows);
  /// The dataset must be extendible.
  void resize(std::size_t rows);
  /// Reserves room for the encoded chunk of those rows, and returns the file address at which the caller must write it.
  /// The file must come from File::create_frame.
  std::uint64_t place_chunk(std::size_t first_row, std::size_t rows, std::size_t stored_bytes);
  /// Lists an encoded chunk that is already at that address. The file must come from File::create_frame_around.
  void adopt_chunk(std::size_t first_row, std::size_t stored_bytes, std::uint64_t address);

 private:
  friend class File;
  Dataset(std::shared_ptr<OpenFile> file, std::string name, Handle handle, ColumnInfo info, std::size_t rows);

  std::shared_ptr<OpenFile> file_;
  std::string name_;
  Handle handle_;
  ColumnInfo info_;
  std::size_t rows_;
  std::shared_ptr<ChunkReader> chunks_;  ///< Null if only HDF5 can decode the chunks.
};

struct Storage {
  int deflate_level = 0;  ///< 0 for no compression.
  bool extendible = false;
  std::size_t chunk_rows = 0;  ///< 0 for the usual size.
};

class File {
 public:
  static File open(const std::filesystem::path& path);
  /// `shown_as` is the file's final name, which messages use.
  static File create(const std::filesystem::path& path, const std::filesystem::path& shown_as);
  /// A frame is a file in which HDF5 writes only the metadata. Any process may write the chunks, at the addresses that
  /// Dataset::place_chunk returns. Every object in the file starts at a multiple of `alignment`.
  static File create_frame(const std::filesystem::path& path, std::size_t alignment);
  /// Makes a frame of an existing file whose chunks lie between `header_bytes` and `end`. The metadata follow them.
  static File create_frame_around(const std::filesystem::path& path, std::uint64_t end);

  [[nodiscard]] const std::filesystem::path& path() const;

  struct Members {
    std::vector<std::string> groups;
    std::vector<std::string> datasets;
  };
  [[nodiscard]] Members members(const std::string& group) const;
  /// The groups that hold a dataset, at any depth, sorted by name.
  [[nodiscard]] std::vector<std::string> groups_with_datasets() const;

  /// Returns only the attributes that hold one integer or one string.
  [[nodiscard]] Attributes attributes(const std::string& object) const;
  void set_attributes(const std::string& object, const Attributes& attributes);

  [[nodiscard]] Dataset open_dataset(const std::string& group, const std::string& column) const;
  /// Also creates the group if it does not exist.
  Dataset create_dataset(const std::string& group, const ColumnInfo& column, std::size_t rows, Storage storage);

  /// Gives a dataset of `group` a second name in `other_group`, which is created if it does not exist.
  void link_dataset(const std::string& group, const std::string& column, const std::string& other_group);

  /// Throws if HDF5 could not write something. Destroy the file's Datasets first.
  void close();

 private:
  explicit File(std::shared_ptr<OpenFile> file) : file_(std::move(file)) {}

  std::shared_ptr<OpenFile> file_;
};

template <class T>
std::optional<T> find_attribute(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  if (found == attributes.end() || !std::holds_alternative<T>(found->second)) return std::nullopt;
  return std::get<T>(found->second);
}

}  // namespace fedreco::io::h5
