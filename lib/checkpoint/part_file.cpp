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
  return fixed_entry_words + keys.groups + (keys.has_extended_entries ? 2 : 0) + 1;
}

std::vector<std::uint64_t> entry_of(const StoredBlock& block, const PartKeys& keys) {
  std::vector<std::uint64_t> words{block.input,  block.events.first, block.events.count,
                                   block.offset, block.bytes,        block.events_with_errors};
  words.insert(words.end(), block.rows.begin(), block.rows.end());
  if (keys.has_extended_entries) words.insert(words.end(), {block.events_given_up, block.input_checksum});
  words.push_back(io::crc32c(bytes_of(words), keys.of_inputs.at(block.input)));
  return words;
}

/// Calls `visit(position in the index, block)`, with a null block for a damaged entry. It skips an incomplete last
/// entry, which was never committed, and entries of zeros, which were erased.
template <class Visit>
void for_each_entry(const PartNames& names, std::uint64_t part, const PartKeys& keys, Visit visit) {
  std::error_code error;
  const std::uint64_t data_bytes = fs::file_size(names.data(part), error);
  const std::uint64_t pages = error ? 0 : data_bytes / page_bytes;
  const io::PlainFile index = io::PlainFile::open_to_read(names.index(part));
  std::vector<std::uint64_t> words(entry_words(keys));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  for (std::uint64_t at = 0; index.read(at, bytes) == bytes.size(); at += bytes.size()) {
    if (std::ranges::all_of(words, [](std::uint64_t word) { return word == 0; })) continue;
    const std::span<const std::uint64_t> rows = std::span(words).subspan(fixed_entry_words, keys.groups);
    const StoredBlock block{part,
                            words[0],
                            {words[1], words[2]},
                            words[3],
                            words[4],
                            words[5],
                            {rows.begin(), rows.end()},
                            keys.has_extended_entries ? words[fixed_entry_words + keys.groups] : 0,
                            keys.has_extended_entries ? words[fixed_entry_words + keys.groups + 1] : 0};
    const bool is_sound = block.input < keys.of_inputs.size() && entry_of(block, keys) == words &&
                          pages_for(block.offset + block.bytes) <= pages;
    visit(at, is_sound ? &block : nullptr);
  }
}

bool is_readable(PartReader& reader, const StoredBlock& block) {
  std::vector<std::byte> bytes(pages_at_once * page_content);
  try {
    for (std::uint64_t done = 0; done < block.bytes; done += bytes.size()) {
      reader.read(block.part, block.offset + done, std::span(bytes).first(std::min(bytes.size(), block.bytes - done)));
    }
  } catch (const DamagedPart&) {
    return false;
  }
  return true;
}

}  // namespace

fs::path PartNames::numbered(std::uint64_t number, const char* ending) const {
  return folder / fmt::format("part-{:016x}.{}", number, ending);
}

std::vector<std::uint64_t> PartNames::parts() const {
  constexpr std::string_view start = "part-";
  std::vector<std::uint64_t> numbers;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    std::uint64_t number = 0;
    if (name.starts_with(start)) std::from_chars(name.data() + start.size(), name.data() + name.size(), number, 16);
    if (index(number).filename() == name) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

const io::PlainFile& PartWriter::data_file() {
  const std::scoped_lock lock(mutex_);
  if (!data_) data_ = std::make_unique<io::PlainFile>(io::PlainFile::create(names_.data(part_)));
  return *data_;
}

void PartWriter::append(std::span<const Bytes> columns, StoredBlock& block) {
  const io::PlainFile& file = data_file();
  block.part = part_;
  block.bytes = 0;
  for (const Bytes column : columns) block.bytes += column.size();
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
        throw DamagedPart(fmt::format("{}: the page at byte {} is damaged", file.path().string(), number * page_bytes));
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
    } else {
      ++index.damaged;
    }
  });
  return index;
}

void erase_damaged_entries(const PartNames& names, std::uint64_t part, const PartKeys& keys) {
  const io::PlainFile index = io::PlainFile::open_to_write(names.index(part));
  const std::vector<std::uint64_t> zeros(entry_words(keys));
  PartReader reader(names);
  for_each_entry(names, part, keys, [&](std::uint64_t at, const StoredBlock* block) {
    if (block != nullptr && !is_readable(reader, *block)) index.write(at, bytes_of(zeros));
  });
  index.flush();
}

}  // namespace fedreco
