#include "io/hdf5/chunk_reader.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/runtime/thread_pool.hpp"
#include "io/file/checksums.hpp"
#include "io/hdf5/chunk_encoding.hpp"

namespace fedreco::io::h5 {
namespace {

using Filters = std::vector<H5Z_filter_t>;

Filters filters_of(hid_t creation) {
  Filters filters;
  for (int i = 0; i < H5Pget_nfilters(creation); ++i)
    filters.push_back(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
  return filters;
}

/// Returns false also if the writer skipped a filter for this chunk.
bool read_stored(hid_t dataset, std::size_t first_row, std::span<std::byte> into) {
  const std::array<hsize_t, 2> start{first_row, 0};
  std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
  std::size_t room = into.size();
  return H5Dread_chunk2(dataset, H5P_DEFAULT, start.data(), &skipped, into.data(), &room) >= 0 && skipped == 0;
#else
  return H5Dread_chunk(dataset, H5P_DEFAULT, start.data(), &skipped, into.data()) >= 0 && skipped == 0;
#endif
}

}  // namespace

std::shared_ptr<ChunkReader> ChunkReader::of(std::shared_ptr<OpenFile> file, const std::string& name, hid_t dataset,
                                             const ColumnInfo& info, std::size_t rows) {
  const Handle creation(H5Dget_create_plist(dataset));
  std::array<hsize_t, 2> chunk{0, 1};
  unsigned options = 0;
  if (H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_chunk(creation, 2, chunk.data()) <= 0 || chunk[0] == 0 ||
      chunk[1] != info.width || chunk[0] > largest_chunk_bytes / info.row_bytes() ||
      H5Pget_chunk_opts(creation, &options) < 0 || options != 0) {
    return nullptr;
  }
  const Filters filters = filters_of(creation);
  const bool is_deflated = filters == Filters{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE, H5Z_FILTER_FLETCHER32};
  if (!is_deflated && filters != Filters{H5Z_FILTER_FLETCHER32}) return nullptr;
  auto reader = std::make_shared<ChunkReader>();
  reader->file_ = std::move(file);
  reader->name_ = name;
  reader->dataset_ = dataset;
  reader->value_size_ = info.type.size;
  reader->chunk_rows_ = chunk[0];
  reader->chunk_bytes_ = chunk[0] * info.row_bytes();
  reader->is_deflated_ = is_deflated;
  reader->has_one_chunk_ = rows <= chunk[0];
  return reader;
}

std::optional<std::size_t> ChunkReader::stored_bytes(std::size_t index) const {
  const std::array<hsize_t, 2> start{index * chunk_rows_, 0};
  hsize_t stored = 0;
  if (H5Dget_chunk_storage_size(dataset_, start.data(), &stored) < 0) return std::nullopt;
  const bool is_plausible = is_deflated_ ? stored > checksum_bytes && stored < 2 * largest_chunk_bytes
                                         : stored == chunk_bytes_ + checksum_bytes;
  return is_plausible ? std::optional<std::size_t>(stored) : std::nullopt;
}

std::optional<ChunkReader::Extent> ChunkReader::locate(std::size_t index) {
  const auto turn = take_turn();
  const std::optional<std::size_t> bytes = stored_bytes(index);
  if (!bytes) return std::nullopt;
  const OpenFile* twin = file_->as_frame();
  if (twin == nullptr) return std::nullopt;
  if (in_frame_ < 0) in_frame_ = Handle(H5Dopen2(twin->handle, name_.c_str(), H5P_DEFAULT));
  Frame& frame = *twin->frame;
  frame.placeholder.resize(std::max(frame.placeholder.size(), *bytes));
  frame.placed_at.reset();
  if (!read_stored(in_frame_, index * chunk_rows_, frame.placeholder) || !frame.placed_at) return std::nullopt;
  return Extent{*frame.placed_at, *bytes};
}

bool ChunkReader::read_whole(const Extent& extent, std::span<std::byte> rows) const try {
  const PlainFile& file = file_->twin->frame->file;
  if (is_deflated_) {
    std::vector<std::byte> stored(extent.bytes);
    return file.read(extent.address, stored) == stored.size() && decode_chunk(stored, value_size_, true, rows);
  }
  std::array<std::byte, checksum_bytes> checksum{};
  return file.read(extent.address, rows, checksum) == extent.bytes &&
         fletcher32(rows) == fedreco::load<std::uint32_t>(checksum, 0);
} catch (const std::runtime_error&) {
  return false;
}

/// For a short column it is not worth opening the file a second time.
bool ChunkReader::read_only_chunk() {
  std::vector<std::byte> stored;
  {
    const auto turn = take_turn();
    stored.resize(stored_bytes(0).value_or(0));
    if (stored.empty() || !read_stored(dataset_, 0, stored)) return false;
  }
  return decode_chunk(stored, value_size_, is_deflated_, loaded_);
}

bool ChunkReader::load(std::size_t index) {
  if (loaded_index_ == index) return true;
  loaded_index_.reset();
  loaded_.resize(chunk_bytes_);
  const std::optional<Extent> extent = has_one_chunk_ ? std::nullopt : locate(index);
  if (!(has_one_chunk_ ? read_only_chunk() : extent && read_whole(*extent, loaded_))) return false;
  loaded_index_ = index;
  return true;
}

bool ChunkReader::read(std::size_t at, std::span<std::byte> into) {
  std::vector<std::pair<Extent, std::span<std::byte>>> whole;
  while (!into.empty()) {
    const std::span<std::byte> piece = into.first(std::min(into.size(), chunk_bytes_ - at % chunk_bytes_));
    if (piece.size() == chunk_bytes_ && !has_one_chunk_) {
      const std::optional<Extent> extent = locate(at / chunk_bytes_);
      if (!extent) return false;
      whole.emplace_back(*extent, piece);
    } else {
      if (!load(at / chunk_bytes_)) return false;
      std::memcpy(piece.data(), &loaded_[at % chunk_bytes_], piece.size());
    }
    into = into.subspan(piece.size());
    at += piece.size();
  }
  const std::size_t grain = is_deflated_ ? 1 : (std::size_t{4} << 20U) / chunk_bytes_;
  std::atomic<bool> are_sound = true;
  ThreadPool::share(whole.size(), grain, [&](std::size_t first, std::size_t end) {
    for (const auto& [extent, rows] : std::span(whole).subspan(first, end - first)) {
      if (!read_whole(extent, rows)) are_sound = false;
    }
  });
  return are_sound;
}

}  // namespace fedreco::io::h5
