#include "campaign/assembly.hpp"

#include <algorithm>
#include <map>

namespace fedreco::campaign {
namespace {

/// Rows that stand together in a part and in the output.
struct Extent {
  std::size_t first_output_event;
  std::size_t rank;
  std::size_t first_part_row;
  std::size_t rows;
  std::size_t first_output_row = 0;
  std::int64_t shift = 0;  ///< For offsets: what to add to the part's values.
};

/// Sorts the extents into output order and places them end to end. Returns the number of rows.
std::size_t lay_out(std::vector<Extent>& extents) {
  std::ranges::stable_sort(extents, {}, &Extent::first_output_event);
  std::size_t rows = 0;
  for (Extent& extent : extents) extent.first_output_row = std::exchange(rows, rows + extent.rows);
  return rows;
}

class Assembler {
 public:
  Assembler(const World& world, const PartNames& names, std::vector<Piece> own_pieces, int deflate_level)
      : world_(world),
        names_(names),
        own_pieces_(std::move(own_pieces)),
        deflate_level_(deflate_level),
        own_part_(io::h5::File::open(names.committed(world.rank()))),
        output_(io::h5::File::create_shared(names.assembled(), names.assembled(), MPI_COMM_WORLD)) {}

  void copy_group(const GroupSchema& group) {
    const io::CollectionReader& own = own_part_.collection(group.name);
    std::vector<Extent> own_rows;
    std::vector<Extent> own_ends;
    for (const Piece& piece : own_pieces_) {
      const auto row_of = [&](std::size_t event) { return static_cast<std::size_t>(own.offsets({event, 0}).front()); };
      const std::size_t first = row_of(piece.first_part_event);
      own_rows.push_back(
          {piece.first_output_event, piece.rank, first, row_of(piece.first_part_event + piece.events) - first});
      own_ends.push_back({piece.first_output_event, piece.rank, piece.first_part_event + 1, piece.events});
    }
    std::vector<Extent> extents = world_.gather(own_rows);
    const std::size_t rows = lay_out(extents);
    for (const ColumnInfo& column : group.columns) copy_column(group.name, column, extents, rows);
    if (group.has_offsets) copy_offsets(group.name, world_.gather(own_ends), extents);
    output_.set_attributes(group.name, io::collection_attributes(group.name));
  }

  void close(const io::h5::Attributes& root) {
    output_.set_attributes("/", root);
    output_.close();
  }

 private:
  void copy_offsets(const std::string& group, std::vector<Extent> ends, const std::vector<Extent>& rows) {
    ends.insert(ends.begin(), {0, 0, 0, 1});  // Any part's leading zero.
    const std::size_t count = lay_out(ends);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      ends[i + 1].shift = static_cast<std::int64_t>(rows[i].first_output_row - rows[i].first_part_row);
    }
    copy_column(group, io::offsets_column, ends, count);
  }

  // Shares are whole chunks, so that no rank has to pass another's rows on.
  void copy_column(const std::string& group, const ColumnInfo& column, const std::vector<Extent>& extents,
                   std::size_t rows) {
    constexpr std::size_t chunks_per_write = 16;
    io::h5::Dataset target = output_.create_dataset(group, column, rows, {deflate_level_, false});
    const std::size_t chunk = io::h5::chunk_rows(column);
    const auto ranks = static_cast<std::size_t>(world_.size());
    const std::size_t share = round_up((rows + ranks - 1) / ranks, chunk);
    const std::size_t begin = share * static_cast<std::size_t>(world_.rank());
    const std::size_t end = std::min(rows, begin + share);
    for (std::size_t done = 0; done < share; done += chunks_per_write * chunk) {
      const std::size_t first = std::min(begin + done, end);
      buffer_.resize(std::min(chunks_per_write * chunk, end - first) * column.row_bytes());
      read_rows(group, column, extents, first);
      target.write(first, buffer_);
    }
    sources_.clear();
  }

  void read_rows(const std::string& group, const ColumnInfo& column, const std::vector<Extent>& extents,
                 std::size_t row) {
    for (std::span<std::byte> left = buffer_; !left.empty();) {
      const Extent& extent = *(std::ranges::upper_bound(extents, row, {}, &Extent::first_output_row) - 1);
      const std::size_t skipped = row - extent.first_output_row;
      const std::span<std::byte> into = left.first(std::min(left.size(), (extent.rows - skipped) * column.row_bytes()));
      source(extent.rank, group, column.name).read(extent.first_part_row + skipped, into);
      if (extent.shift != 0) {
        for (std::int64_t& end : std::span(reinterpret_cast<std::int64_t*>(into.data()), into.size() / 8))
          end += extent.shift;
      }
      row += into.size() / column.row_bytes();
      left = left.subspan(into.size());
    }
  }

  const io::h5::Dataset& source(std::size_t rank, const std::string& group, const std::string& column) {
    constexpr std::size_t most_open_parts = 128;
    if (const auto open = sources_.find(rank); open != sources_.end()) return open->second;
    if (sources_.size() == most_open_parts) sources_.erase(sources_.begin());
    const io::h5::File part = io::h5::File::open(names_.committed(static_cast<int>(rank)));
    return sources_.emplace(rank, part.open_dataset(group, column)).first->second;
  }

  const World& world_;
  const PartNames& names_;
  std::vector<Piece> own_pieces_;
  int deflate_level_;
  io::EventFileReader own_part_;
  io::h5::File output_;
  std::map<std::size_t, io::h5::Dataset> sources_;  ///< The column being copied, by rank.
  std::vector<std::byte> buffer_;
};

}  // namespace

std::filesystem::path assemble(const World& world, const PartNames& names, const PartWriter& own,
                               const io::h5::Attributes& root, int deflate_level) {
  // The first rank takes the first block, so a single piece is its own.
  if (world.gather(own.pieces()).size() <= 1) return names.committed(0);
  // Outside the try: closing a shared file waits for all ranks, which a failed one must not do.
  std::optional<Assembler> assembler;
  try {
    assembler.emplace(world, names, own.pieces(), deflate_level);
    for (const GroupSchema& group : own.schema()) assembler->copy_group(group);
    assembler->close(root);
  } catch (const std::exception& error) {
    world.abort(error.what());
  }
  return names.assembled();
}

}  // namespace fedreco::campaign
