#pragma once

#include "io/hdf5/calls.hpp"

namespace fedreco::io::h5 {

/// Reads the chunks of one dataset without HDF5, whose checksum is slower than most steps and which lets in only one
/// thread at a time. HDF5 is only asked where the chunks are.
class ChunkReader {
 public:
  /// Returns null unless the chunks are encoded as by encode_chunk. `dataset` must outlive the reader.
  static std::shared_ptr<ChunkReader> of(std::shared_ptr<OpenFile> file, const std::string& name, hid_t dataset,
                                         const ColumnInfo& info, std::size_t rows);

  /// Fills `into` with the column's bytes from `at` on. Returns false for an unusual or damaged chunk.
  bool read(std::size_t at, std::span<std::byte> into);

 private:
  struct Extent {
    std::uint64_t address;
    std::size_t bytes;
  };

  [[nodiscard]] std::optional<std::size_t> stored_bytes(std::size_t index) const;
  std::optional<Extent> locate(std::size_t index);
  [[nodiscard]] bool read_whole(const Extent& extent, std::span<std::byte> rows) const;
  bool read_only_chunk();
  bool load(std::size_t index);

  std::shared_ptr<OpenFile> file_;
  std::string name_;
  hid_t dataset_ = -1;
  Handle in_frame_;
  std::size_t value_size_ = 0;
  std::size_t chunk_rows_ = 0;
  std::size_t chunk_bytes_ = 0;
  bool is_deflated_ = false;
  bool has_one_chunk_ = false;
  /// The last chunk of which only a part was wanted. The next read usually starts in it.
  std::vector<std::byte> loaded_;
  std::optional<std::size_t> loaded_index_;
};

}  // namespace fedreco::io::h5
