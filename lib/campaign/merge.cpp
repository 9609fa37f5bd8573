#include "campaign/merge.hpp"

#include <fmt/format.h>

#include "campaign/job_record.hpp"
#include "io/event_file_writer.hpp"

namespace fedreco::campaign {
namespace {

using Layout = std::map<std::string, std::vector<ColumnInfo>>;

Layout layout_of(const io::EventFileReader& file) {
  Layout layout;
  for (const std::string& name : file.names()) {
    for (const io::h5::Dataset& column : file.collection(name).columns()) layout[name].push_back(column.info());
  }
  return layout;
}

void append_collection(const io::EventFileReader& file, const std::string& name, io::EventFileWriter& writer) {
  const io::CollectionReader& collection = file.collection(name);
  const auto append_offsets = [&](io::EventRange range) {
    if (!collection.has_offsets()) return;
    std::vector<std::int64_t> offsets = collection.offsets(range);
    for (auto end = offsets.rbegin(); end != offsets.rend(); ++end) *end -= offsets.front();
    writer.append({name, offsets, {}});
  };
  append_offsets({0, 0});
  io::for_each_piece(file.events(), append_offsets);
  std::vector<std::byte> bytes;
  for (const io::h5::Dataset& column : collection.columns()) {
    const std::size_t step = io::h5::chunk_rows(column.info());
    writer.append({name, {}, {{column.info(), {}}}});
    for (std::size_t first = 0; first < column.rows(); first += step) {
      bytes.resize(std::min(step, column.rows() - first) * column.info().row_bytes());
      column.read(first, bytes);
      writer.append({name, {}, {{column.info(), bytes}}});
    }
  }
}

}  // namespace

std::size_t merge_outputs(const io::Paths& outputs, const io::Destination& merged, int deflate_level,
                          const Warn& warn) {
  merged.check(outputs);
  JobRecord record;
  Layout layout;
  std::vector<io::FileSections> files;
  for (const std::filesystem::path& path : outputs) {
    const JobRecord own = JobRecord::of_output(path);
    const io::EventFileReader file(io::h5::File::open(path));
    if (files.empty()) {
      record = own;
      layout = layout_of(file);
    } else {
      std::vector<std::string> changes = own.configuration_changes(record);
      if (changes.empty() && layout_of(file) != layout) changes.emplace_back("it has other columns");
      if (!changes.empty()) {
        throw InputError(path, fmt::format("it cannot follow {}: {}", outputs.front().string(), list_changes(changes)));
      }
      record.append(own);
    }
    files.push_back({path, io::section_ranges(file)});
  }
  if (const auto warning = io::find_duplicates(files).warning(files)) warn(*warning);

  const io::PendingFile pending(merged);
  io::EventFileWriter writer(io::h5::File::create(pending.temporary(), pending.final_name()), deflate_level);
  std::size_t events = 0;
  StepTimes times;
  for (const std::filesystem::path& path : outputs) {
    const io::EventFileReader file(io::h5::File::open(path));
    for (const std::string& name : file.names()) append_collection(file, name, writer);
    events += file.events();
    times.add(StepTimes::of_attributes(file.file().attributes("/")));
  }
  writer.close(times.with(record.attributes()));
  pending.publish();
  return events;
}

}  // namespace fedreco::campaign
