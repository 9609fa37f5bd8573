#include <algorithm>
#include <array>

#include "io/hdf5/calls.hpp"
#include "io/hdf5/chunk_encoding.hpp"
#include "io/hdf5/chunk_reader.hpp"

namespace fedreco::io::h5 {
namespace {

hid_t native_type(ValueType type) {
  using Kind = ValueType::Kind;
  if (type.kind == Kind::floating_point) return type.size == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const bool is_signed = type.kind == Kind::signed_integer;
  if (type.size == 1) return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
  if (type.size == 2) return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
  if (type.size == 4) return is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
  return is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

std::optional<ValueType> value_type(hid_t type) {
  using Kind = ValueType::Kind;
  const std::size_t size = H5Tget_size(type);
  if (H5Tget_class(type) == H5T_FLOAT && (size == 4 || size == 8)) return ValueType{Kind::floating_point, size};
  if (H5Tget_class(type) != H5T_INTEGER || size > 8 || !std::has_single_bit(size)) return std::nullopt;
  return ValueType{H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer, size};
}

Handle creating_groups(const OpenFile& file, const std::string& path) {
  Handle links = file.own(H5Pcreate(H5P_LINK_CREATE), path);
  file.check(H5Pset_create_intermediate_group(links, 1), path);
  return links;
}

/// Selects a range of rows in the file, and the same number of rows in memory.
struct Selection {
  Handle in_file;
  Handle in_memory;

  Selection(const OpenFile& file, hid_t dataset, const std::string& name, const ColumnInfo& info, std::size_t first_row,
            std::size_t bytes)
      : in_file(file.own(H5Dget_space(dataset), name)) {
    const std::array<hsize_t, 2> start{first_row, 0};
    const std::array<hsize_t, 2> count{bytes / info.row_bytes(), info.width};
    in_memory = file.own(H5Screate_simple(H5Sget_simple_extent_ndims(in_file), count.data(), nullptr), name);
    file.check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), name);
  }
};

}  // namespace

std::size_t chunk_rows(const ColumnInfo& column) {
  return std::max<std::size_t>(1, (chunk_bytes - checksum_bytes) / column.row_bytes());
}

Dataset::Dataset(std::shared_ptr<OpenFile> file, std::string name, Handle handle, ColumnInfo info, std::size_t rows)
    : file_(std::move(file)), name_(std::move(name)), handle_(std::move(handle)), info_(std::move(info)), rows_(rows) {}

void Dataset::read(std::size_t first_row, std::span<std::byte> into) const {
  if (into.empty()) return;
  // For an unusual or damaged chunk, HDF5 reads the rows again and finds the cause.
  const bool is_within = first_row + into.size() / info_.row_bytes() <= rows_;
  if (chunks_ && is_within && chunks_->read(first_row * info_.row_bytes(), into)) return;
  const auto turn = take_turn();
  const Selection rows(*file_, handle_, name_, info_, first_row, into.size());
  if (H5Dread(handle_, native_type(info_.type), rows.in_memory, rows.in_file, H5P_DEFAULT, into.data()) < 0) {
    file_->fail(fmt::format("{} is damaged in rows {} to {}: {}", name_, first_row,
                            first_row + into.size() / info_.row_bytes() - 1, OpenFile::deepest_cause()));
  }
}

void Dataset::write(std::size_t first_row, Bytes rows) {
  if (rows.empty()) return;
  const auto turn = take_turn();
  const Selection where(*file_, handle_, name_, info_, first_row, rows.size());
  file_->check(H5Dwrite(handle_, native_type(info_.type), where.in_memory, where.in_file, H5P_DEFAULT, rows.data()),
               name_);
}

void Dataset::resize(std::size_t rows) {
  if (rows == rows_) return;
  const auto turn = take_turn();
  rows_ = rows;
  const std::array<hsize_t, 2> extent{rows_, info_.width};
  file_->check(H5Dset_extent(handle_, extent.data()), name_);
}

void Dataset::append(Bytes rows) {
  const std::size_t first_row = rows_;
  resize(rows_ + rows.size() / info_.row_bytes());
  write(first_row, rows);
}

std::uint64_t Dataset::place_chunk(std::size_t first_row, std::size_t rows, std::size_t stored_bytes) {
  const auto turn = take_turn();
  resize(std::max(rows_, first_row + rows));
  Frame& frame = *file_->frame;
  // The driver records where the placeholder would go, and does not write it: see frame_driver.hpp.
  frame.placeholder.resize(std::max(frame.placeholder.size(), stored_bytes));
  frame.placed_at.reset();
  const std::array<hsize_t, 2> start{first_row, 0};
  file_->check(H5Dwrite_chunk(handle_, H5P_DEFAULT, 0, start.data(), stored_bytes, frame.placeholder.data()), name_);
  if (!frame.placed_at) file_->fail("this HDF5 library did not say where a chunk of " + name_ + " goes");
  return *frame.placed_at;
}

void Dataset::adopt_chunk(std::size_t first_row, std::size_t stored_bytes, std::uint64_t address) {
  const auto turn = take_turn();
  file_->frame->next_chunk_at = address;
  if (place_chunk(first_row, 0, stored_bytes) != address)
    file_->fail("this HDF5 library did not accept the place of a chunk of " + name_);
}

Dataset File::open_dataset(const std::string& group, const std::string& column) const {
  const auto turn = take_turn();
  const std::string path = group + "/" + column;
  if (H5Lexists(file_->handle, path.c_str(), H5P_DEFAULT) <= 0) file_->fail("column " + path + " is missing");
  const Handle access = file_->own(H5Pcreate(H5P_DATASET_ACCESS), path);
  // Files are read from front to back, so the cache needs only the chunk in which the last read ended.
  file_->check(H5Pset_chunk_cache(access, 1, 4 * chunk_bytes, 1.0), path);
  Handle handle = file_->own(H5Dopen2(file_->handle, path.c_str(), access), path);
  const Handle space = file_->own(H5Dget_space(handle), path);
  const int dimensions = H5Sget_simple_extent_ndims(space);
  const auto type = value_type(file_->own(H5Dget_type(handle), path));
  std::array<hsize_t, 2> extent{0, 1};
  if (dimensions == 1 || dimensions == 2) file_->check(H5Sget_simple_extent_dims(space, extent.data(), nullptr), path);
  if (!type || dimensions < 1 || dimensions > 2 || extent[1] == 0 || extent[1] > chunk_bytes) {
    file_->fail(path + " is not a column of numbers");
  }
  // HDF5 returns zeros for rows that were never stored, so a small damaged file could claim any number of rows.
  // Deflate compresses by a factor of about 1000 at most.
  constexpr std::size_t max_compression = 2000;
  if (extent[0] / max_compression > file_->bytes / (type->size * extent[1]))
    file_->fail(fmt::format("{} claims {} rows, more than the file can hold", path, extent[0]));
  ColumnInfo info{column, find_attribute<std::string>(attributes(path), "unit").value_or(""), *type, extent[1]};
  Dataset dataset(file_, path, std::move(handle), std::move(info), extent[0]);
  if (H5Tequal(Handle(H5Dget_type(dataset.handle_)), native_type(*type)) > 0)
    dataset.chunks_ = ChunkReader::of(file_, path, dataset.handle_, dataset.info_, extent[0]);
  return dataset;
}

Dataset File::create_dataset(const std::string& group, const ColumnInfo& column, std::size_t rows, Storage storage) {
  const auto turn = take_turn();
  const std::string path = group + "/" + column.name;
  const int dimensions = column.width == 1 ? 1 : 2;
  const std::array<hsize_t, 2> extent{rows, column.width};
  const std::array<hsize_t, 2> limit{storage.extendible ? H5S_UNLIMITED : rows, column.width};
  const Handle space = file_->own(H5Screate_simple(dimensions, extent.data(), limit.data()), path);

  const Handle creation = file_->own(H5Pcreate(H5P_DATASET_CREATE), path);
  file_->check(H5Pset_obj_track_times(creation, false), path);
  if (rows > 0 || storage.extendible) {
    const std::size_t wanted = storage.chunk_rows > 0 ? storage.chunk_rows : chunk_rows(column);
    const std::size_t rows_in_chunk = storage.extendible ? wanted : std::min(rows, wanted);
    const std::array<hsize_t, 2> chunk{rows_in_chunk, column.width};
    file_->check(H5Pset_chunk(creation, dimensions, chunk.data()), path);
    if (storage.deflate_level > 0) {
      file_->check(H5Pset_shuffle(creation), path);
      file_->check(H5Pset_deflate(creation, storage.deflate_level), path);
    }
    file_->check(H5Pset_fletcher32(creation), path);
  }
  const Handle links = creating_groups(*file_, path);
  // With no cache, a failed write is reported by the call that made it.
  const Handle access = file_->own(H5Pcreate(H5P_DATASET_ACCESS), path);
  file_->check(H5Pset_chunk_cache(access, 0, 0, 1.0), path);

  Handle handle = file_->own(
      H5Dcreate2(file_->handle, path.c_str(), native_type(column.type), space, links, creation, access), path);
  if (!column.unit.empty()) write_attribute(*file_, path, "unit", column.unit);
  return {file_, path, std::move(handle), column, rows};
}

void File::link_dataset(const std::string& group, const std::string& column, const std::string& other_group) {
  const auto turn = take_turn();
  const std::string path = other_group + "/" + column;
  file_->check(H5Lcreate_hard(file_->handle, (group + "/" + column).c_str(), file_->handle, path.c_str(),
                              creating_groups(*file_, path), H5P_DEFAULT),
               path);
}

}  // namespace fedreco::io::h5
