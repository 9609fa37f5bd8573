#include "checkpoint/part_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "io/file/checksums.hpp"
#include "io/file/output_file.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t page_content = page_bytes - sizeof(std::uint32_t);
constexpr std::size_t pages_at_once = 64;  // Few enough to stay in the cache between the checksum and the copy.

std::uint64_t pages_for(std::uint64_t content) { return (content + page_content - 1) / page_content; }

/// The checksum includes the part and page numbers, so that an intact page in the wrong place fails too.
std::uint32_t page_checksum(std::uint64_t part, std::uint64_t number, Bytes page) {
  return io::crc32c(page.first(page_content), io::crc32c(bytes_of(std::array{part, number})));
}

constexpr std::size_t fixed_entry_words = 6;

std::size_t entry_words(const PartKeys& keys) {
  return fixed_entry_words + keys.groups + (keys.columns > 0 ? 6 + 3 * keys.columns : 0) + 1;
}

std::vector<std::uint64_t> entry_of(const StoredBlock& block, const PartKeys& keys) {
  std::vector<std::uint64_t> words{block.input,  block.events.first, block.events.count,
                                   block.offset, block.bytes,        block.events_with_errors};
  words.insert(words.end(), block.rows.begin(), block.rows.end());
  const Placement& placement = block.placement;
  words.insert(words.end(), {block.events_given_up, block.events_selected, block.input_checksum, block.checksum,
                             placement.draft, placement.end});
  for (const Placement::Column& column : placement.columns)
    words.insert(words.end(), {column.chunk_bytes, column.bytes, column.address});
  words.resize(entry_words(keys) - 1);
  words.push_back(io::crc32c(bytes_of(words), keys.of_inputs.at(block.input)));
  return words;
}

StoredBlock block_of(std::uint64_t part, std::span<const std::uint64_t> words, const PartKeys& keys) {
  const std::span<const std::uint64_t> rows = words.subspan(fixed_entry_words, keys.groups);
  StoredBlock block{part, words[0], {words[1], words[2]}, words[3], words[4], words[5], {rows.begin(), rows.end()}};
  if (keys.columns == 0) return block;
  auto take = [at = fixed_entry_words + keys.groups, words]() mutable { return words[at++]; };
  block.events_given_up = take();
  block.events_selected = take();
  block.input_checksum = take();
  block.checksum = take();
  block.placement.draft = take();
  block.placement.end = take();
  block.placement.columns.resize(block.placement.end == 0 ? 0 : keys.columns);
  for (Placement::Column& column : block.placement.columns) column = {take(), take(), take()};
  return block;
}

/// Calls `visit(position in the index, block)`, with a null block for a damaged entry. It skips an incomplete last
/// entry, which was never committed, and entries of zeros, which were erased.
template <class Visit>
void for_each_entry(const PartNames& names, std::uint64_t part, const PartKeys& keys, Visit visit) {
  std::error_code error;
  const std::uint64_t data_bytes = fs::file_size(names.data(part), error);
  const std::uint64_t pages = error ? 0 : data_bytes / page_bytes;
  std::map<std::uint64_t, bool> has_draft;
  const auto has_data = [&](const StoredBlock& block) {
    if (block.placement.empty()) return pages_for(block.offset + block.bytes) <= pages;
    const std::uint64_t draft = block.placement.draft;
    if (!has_draft.contains(draft)) has_draft[draft] = fs::exists(names.draft(draft), error);
    return has_draft[draft];
  };
  const io::PlainFile index = io::PlainFile::open_to_read(names.index(part));
  std::vector<std::uint64_t> words(entry_words(keys));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  for (std::uint64_t at = 0; index.read(at, bytes) == bytes.size(); at += bytes.size()) {
    if (std::ranges::all_of(words, [](std::uint64_t word) { return word == 0; })) continue;
    const StoredBlock block = block_of(part, words, keys);
    const bool is_sound = block.input < keys.of_inputs.size() && entry_of(block, keys) == words && has_data(block);
    visit(at, is_sound ? &block : nullptr);
  }
}

}  // namespace

fs::path PartNames::numbered(std::uint64_t number, const char* ending) const {
  return folder / fmt::format("part-{:016x}.{}", number, ending);
}

std::vector<std::uint64_t> PartNames::numbers_with(const char* ending) const {
  constexpr std::string_view start = "part-";
  std::vector<std::uint64_t> numbers;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    std::uint64_t number = 0;
    if (name.starts_with(start)) std::from_chars(name.data() + start.size(), name.data() + name.size(), number, 16);
    if (numbered(number, ending).filename() == name) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

const io::PlainFile& PartWriter::data_file() {
  const std::scoped_lock lock(mutex_);
  if (!data_) {
    data_ = std::make_unique<io::PlainFile>(io::PlainFile::create(names_.data(part_)));
    io::flush_folder(names_.folder);
  }
  return *data_;
}

void PartWriter::append(std::span<const Bytes> columns, StoredBlock& block) {
  const io::PlainFile& file = data_file();
  block.part = part_;
  block.checksum = 0;
  block.placement = {};
  std::uint64_t page = 0;
  {
    const std::scoped_lock lock(mutex_);
    page = std::exchange(pages_, pages_ + pages_for(block.bytes));
  }
  block.offset = page * page_content;

  std::vector<std::byte> buffer(std::min(pages_at_once, pages_for(block.bytes)) * page_bytes);
  std::size_t filled = 0;
  const auto end_page = [&] {
    const std::span<std::byte> last = std::span(buffer).subspan(filled / page_bytes * page_bytes, page_bytes);
    std::ranges::fill(last.subspan(filled % page_bytes), std::byte{});
    const std::uint32_t checksum = page_checksum(part_, page++, last);
    std::memcpy(&last[page_content], &checksum, sizeof checksum);
    filled = round_up(filled, page_bytes);
  };
  const auto write_pages = [&] {
    file.write(page * page_bytes - filled, std::span(buffer).first(filled));
    filled = 0;
  };
  for (Bytes left : columns) {
    while (!left.empty()) {
      const std::size_t taken = std::min(left.size(), page_content - filled % page_bytes);
      std::memcpy(&buffer[filled], left.data(), taken);
      left = left.subspan(taken);
      filled += taken;
      if (filled % page_bytes == page_content) end_page();
      if (filled == buffer.size()) write_pages();
    }
  }
  if (filled % page_bytes != 0) end_page();
  write_pages();
}

void PartWriter::commit(std::span<const StoredBlock> blocks) {
  if (blocks.empty()) return;
  if (std::ranges::any_of(blocks, [](const StoredBlock& block) { return block.placement.empty(); }))
    data_file().flush();
  if (!index_) {
    index_ = std::make_unique<io::PlainFile>(io::PlainFile::create(names_.index(part_)));
    io::flush_folder(names_.folder);
  }
  std::vector<std::byte> entries;
  for (const StoredBlock& block : blocks) append_bytes(entries, bytes_of(entry_of(block, keys_)));
  index_->write(index_bytes_, entries);
  index_->flush();
  index_bytes_ += entries.size();
}

void PartReader::read(std::uint64_t part, std::uint64_t offset, std::span<std::byte> into) {
  constexpr std::size_t most_open_parts = 8;
  if (!open_.contains(part)) {
    if (open_.size() == most_open_parts) open_.erase(open_.begin());
    open_.emplace(part, io::PlainFile::open_to_read(names_.data(part)));
  }
  const io::PlainFile& file = open_.at(part);
  pages_.resize(pages_at_once * page_bytes);
  while (!into.empty()) {
    std::uint64_t number = offset / page_content;
    const std::size_t size = std::min(pages_at_once, pages_for(offset + into.size()) - number) * page_bytes;
    const std::size_t got = file.read(number * page_bytes, std::span(pages_).first(size));
    for (std::size_t at = 0; at < size; at += page_bytes, ++number) {
      const Bytes page = Bytes(pages_).subspan(at, page_bytes);
      if (at + page_bytes > got || page_checksum(part, number, page) != load<std::uint32_t>(page, page_content)) {
        throw DamagedBlock(
            fmt::format("{}: the page at byte {} is damaged", file.path().string(), number * page_bytes));
      }
      const std::size_t taken = std::min(into.size(), page_content - offset % page_content);
      std::memcpy(into.data(), &page[offset % page_content], taken);
      into = into.subspan(taken);
      offset += taken;
    }
  }
}

PartIndex read_index(const PartNames& names, std::uint64_t part, const PartKeys& keys) {
  PartIndex index;
  for_each_entry(names, part, keys, [&](std::uint64_t /*at*/, const StoredBlock* block) {
    if (block != nullptr) {
      index.blocks.push_back(*block);
      if (!block->placement.empty()) index.drafts.insert(block->placement.draft);
    } else {
      ++index.damaged;
    }
  });
  return index;
}

void erase_entries(const PartNames& names, std::uint64_t part, const PartKeys& keys,
                   const std::function<bool(const StoredBlock&)>& is_damaged) {
  const io::PlainFile index = io::PlainFile::open_to_write(names.index(part));
  const std::vector<std::uint64_t> zeros(entry_words(keys));
  for_each_entry(names, part, keys, [&](std::uint64_t at, const StoredBlock* block) {
    if (block != nullptr && is_damaged(*block)) index.write(at, bytes_of(zeros));
  });
  index.flush();
}

}  // namespace fedreco
