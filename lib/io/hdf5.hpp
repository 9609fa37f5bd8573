#pragma once

// A thin layer over HDF5's C interface. One thread of a process may use it. A failure on a file that was opened for
// reading is an InputError, one on a file being written a std::runtime_error; both name the file and the place.

#include <mpi.h>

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

/// Datasets are checksummed in chunks of about this size: few calls into HDF5, and little read for one event.
inline constexpr std::size_t chunk_bytes = 256 << 10;
std::size_t chunk_rows(const ColumnInfo& column);

struct OpenFile;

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

  /// Fills `into` with whole rows.
  void read(std::size_t first_row, std::span<std::byte> into) const;
  /// In a shared file all ranks call it together, with or without rows.
  void write(std::size_t first_row, Bytes rows);
  void append(Bytes rows);

 private:
  friend class File;
  Dataset(std::shared_ptr<OpenFile> file, std::string name, Handle handle, ColumnInfo info, std::size_t rows);

  std::shared_ptr<OpenFile> file_;
  std::string name_;
  Handle handle_;
  ColumnInfo info_;
  std::size_t rows_;
};

struct Storage {
  int deflate_level = 0;  ///< 0 for no compression.
  bool extendible = false;
};

class File {
 public:
  static File open(const std::filesystem::path& path);
  /// Messages call the file `shown_as`: its final name.
  static File create(const std::filesystem::path& path, const std::filesystem::path& shown_as);
  /// All ranks create the file, and then make every call together.
  static File create_shared(const std::filesystem::path& path, const std::filesystem::path& shown_as, MPI_Comm ranks);

  [[nodiscard]] const std::filesystem::path& path() const;

  struct Members {
    std::vector<std::string> groups;
    std::vector<std::string> datasets;
  };
  [[nodiscard]] Members members(const std::string& group) const;
  /// The groups that hold a dataset, at any depth, by name.
  [[nodiscard]] std::vector<std::string> groups_with_datasets() const;

  /// Those that are one integer or one string.
  [[nodiscard]] Attributes attributes(const std::string& object) const;
  void set_attributes(const std::string& object, const Attributes& attributes);

  [[nodiscard]] Dataset open_dataset(const std::string& group, const std::string& column) const;
  /// Also makes the group.
  Dataset create_dataset(const std::string& group, const ColumnInfo& column, std::size_t rows, Storage storage);

  /// Reports what HDF5 could not write. The file's datasets must be gone.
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
