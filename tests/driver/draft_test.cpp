#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "checkpoint/draft_file.hpp"
#include "driver/output/draft_scheduler.hpp"
#include "io/hdf5/chunk_encoding.hpp"

namespace fedreco {
namespace {

const Schema schema{
    {"events", false, {{"event", "", ValueType::of<std::uint64_t>()}}},
    {"a/rows", true, {{"odd", "", ValueType::of<std::uint8_t>(), 3}, {"x", "", ValueType::of<float>()}}},
    {"a/rare", true, {{"byte", "", ValueType::of<std::uint8_t>()}}}};

StoredBlock block_of(io::EventRange events, std::size_t rows, std::size_t rare_rows = 0) {
  return {.events = events, .rows = {events.count, rows, rare_rows}};
}

/// Random blocks, and the datasets that they must give.
class Drafts : public testing::TestWithParam<int> {
 protected:
  struct Block {
    StoredBlock stored;
    std::vector<std::vector<std::byte>> columns;
  };

  Drafts() {
    std::filesystem::create_directory(names.folder);
    const std::size_t most_rows = std::size_t{1} << below(18);
    for (std::size_t left = below(30); left > 0; --left) {
      Block& block = blocks.emplace_back();
      block.stored = block_of({events, 1 + below(20)}, below(most_rows), below(4) == 0 ? below(300) : 0);
      events += block.stored.events.count;
      for (const std::size_t size : block.stored.bytes_by_column(columns)) add_column(block, size);
    }
  }
  ~Drafts() override { std::filesystem::remove_all(names.folder); }

  std::size_t below(std::size_t end) { return random() % end; }

  /// Writes the blocks in a random order, and completes the file.
  void make_draft(std::uint64_t draft,
                  const std::function<DraftWriter::Written(DraftWriter&, Block&, Placement)>& write) {
    const io::PlainFile file = io::PlainFile::create(names.draft(draft));
    DraftLayout layout(schema, events, draft);
    DraftWriter writer(names, columns, file);
    std::vector<std::pair<Block*, Placement>> placed;
    for (Block& block : blocks) placed.emplace_back(&block, layout.place(block.stored));
    std::ranges::shuffle(placed, random);
    for (auto& [block, placement] : placed) {
      for (const Seal& seal : layout.add(write(writer, *block, placement).shares)) writer.seal(seal);
    }
    for (const Seal& seal : layout.last_seals()) writer.seal(seal);
    layout.write_metadata(file.path(), {});
  }

  void write_from_memory(std::uint64_t draft) {
    make_draft(draft, [](DraftWriter& writer, Block& block, const Placement& placement) {
      const auto written = writer.write(std::vector<Bytes>(block.columns.begin(), block.columns.end()), placement);
      block.stored.placement = placement;
      block.stored.checksum = written.checksum;
      return written;
    });
  }

  void expect_datasets_in(std::uint64_t draft) {
    const io::h5::File file = io::h5::File::open(names.draft(draft));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const io::h5::Dataset dataset = file.open_dataset(schema[columns[i].group].name, columns[i].info.name);
      std::vector<std::byte> found(dataset.rows() * dataset.info().row_bytes());
      dataset.read(0, found);
      if (columns[i].is_offsets) {
        ASSERT_EQ(load<std::int64_t>(found, 0), 0);
        found.erase(found.begin(), found.begin() + 8);
      }
      EXPECT_TRUE(found == expected_[i]) << columns[i].info.name;
    }
  }

  std::mt19937_64 random{static_cast<std::uint64_t>(GetParam())};
  PartNames names{testing::TempDir() + "fedreco-draft-" + std::to_string(std::random_device()())};
  OutputColumns columns = columns_of(schema);
  std::vector<Block> blocks;
  std::size_t events = 0;

 private:
  void add_column(Block& block, std::size_t size) {
    const std::size_t i = block.columns.size();
    std::vector<std::byte>& bytes = block.columns.emplace_back();
    if (!columns[i].is_offsets) {
      const bool is_all_ones = below(3) == 0;
      while (bytes.size() < size) bytes.push_back(static_cast<std::byte>(is_all_ones ? 0xFF : random()));
      append_bytes(expected_[i], bytes);
      return;
    }
    const std::size_t count = block.stored.events.count;
    const std::size_t before = expected_[i + 1].size() / columns[i + 1].info.row_bytes();
    for (std::size_t event = 1; event <= count; ++event) {
      const std::size_t end = block.stored.rows[columns[i].group] * event / count;
      append_value(bytes, end);
      append_value(expected_[i], before + end);
    }
  }

  std::vector<std::vector<std::byte>> expected_{columns.size()};
};

TEST_P(Drafts, BlocksWrittenInAnyOrderGiveTheDatasetsAndSoDoTheirCopies) {
  write_from_memory(1);
  expect_datasets_in(1);
  make_draft(2, [](DraftWriter& writer, Block& block, const Placement& to) { return writer.copy(block.stored, to); });
  expect_datasets_in(2);
}

TEST_P(Drafts, APieceThatNeverReachedTheDiskIsFound) {
  write_from_memory(1);
  const io::PlainFile file = io::PlainFile::open_to_write(names.draft(1));
  const auto read = [&](const Block& block) { read_columns(names, columns, block.stored, [](std::size_t, Bytes) {}); };
  for (const Block& block : blocks) {
    EXPECT_NO_THROW(read(block));
    const auto pieces = Placement(block.stored.placement).advance(block.stored.bytes_by_column(columns));
    const Placement::Piece& lost = pieces[below(pieces.size())];
    const std::vector<std::byte> zeros(lost.bytes);
    if (std::ranges::equal(Bytes(block.columns[lost.column]).subspan(lost.from, lost.bytes), zeros)) continue;
    file.write(lost.chunk_address + lost.start, zeros);
    EXPECT_THROW(read(block), DamagedBlock);
  }
}

INSTANTIATE_TEST_SUITE_P(, Drafts, testing::Range(0, 20));

TEST(DraftLayout, EveryChunkOfALargeOutputIsOneAlignedStripe) {
  DraftLayout layout(schema, 1'000'000, 1);
  for (std::size_t first = 0; first < 160; first += 16) {
    const StoredBlock block = block_of({first, 16}, 100'000, 3);
    for (const Placement::Piece& piece : layout.place(block).advance(block.bytes_by_column(columns_of(schema)))) {
      EXPECT_EQ(piece.chunk_address % io::h5::largest_chunk_bytes, 0);
      EXPECT_EQ(room_for_chunk(piece.chunk_bytes), io::h5::largest_chunk_bytes);
    }
  }
}

TEST(DraftScheduler, ContinuesADraftOnlyIfItsBlocksKeepTheirPlaces) {
  const std::vector<InputRange> ranges{{0, {0, 40}, {}}};
  DraftLayout layout(schema, 40, 7);
  std::vector<StoredBlock> blocks;
  for (const std::size_t first : {0, 10, 20}) {
    blocks.push_back(block_of({first, 10}, 5000));
    blocks.back().placement = layout.place(blocks.back());
  }
  EXPECT_TRUE(DraftScheduler::can_continue(7, schema, ranges, blocks));
  EXPECT_FALSE(DraftScheduler::can_continue(7, schema, std::vector<InputRange>{{0, {0, 400}, {}}}, blocks));
  EXPECT_FALSE(DraftScheduler::can_continue(7, schema, ranges, std::vector{blocks[0], blocks[2]}));
  blocks[1].placement = {};
  EXPECT_TRUE(DraftScheduler::can_continue(7, schema, ranges, blocks));
}

}  // namespace
}  // namespace fedreco
