#include "commands/merge.hpp"

#include <fmt/format.h>

#include "io/file/file_identity.hpp"
#include "io/store/event_file_writer.hpp"
#include "ledger/ledger.hpp"
#include "plan/job_record.hpp"
#include "plan/step_times.hpp"

namespace fedreco {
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

/// Returns the ledger's lineage, in which every input that is not in a finished output is marked as missing.
io::Lineage lineage_of_merged(const Ledger& ledger) {
  io::Lineage lineage = ledger.lineage;
  io::Sections sections;
  for (const auto* outputs : {&ledger.outputs, &ledger.other_outputs}) {
    for (const OutputStatus& output : *outputs) {
      const bool is_merged = output.is_finished && outputs == &ledger.outputs;
      for (const InputStatus& input : output.inputs) {
        if (is_merged) sections.add(input.started_sections);
        if (!is_merged) lineage.add_missing(input.key.empty() ? io::key_of(input.path) : input.key, input.as_missing());
      }
    }
  }
  lineage.keep_what_touches(sections);
  return lineage;
}

/// Returns a phrase for each input that is pending or has failed.
std::vector<std::string> missing_inputs(const Ledger& ledger, const io::Lineage& lineage) {
  using Cause = io::MissingFile::Cause;
  std::vector<std::string> phrases;
  std::set<std::string> named;
  for (const InputStatus& input : ledger.inputs()) {
    if (input.state == InputStatus::State::done) continue;
    named.insert(input.key.empty() ? io::key_of(input.path) : input.key);
    const std::string note = input.note.empty() ? "" : fmt::format(" ({})", input.note);
    phrases.push_back(
        fmt::format("{} {}{}", input.path.string(), input.error.empty() ? "is pending" : "has failed", note));
  }
  for (const auto& [key, file] : lineage.missing()) {
    if (file.cause == Cause::not_given || named.contains(key)) continue;
    const char* state = file.cause == Cause::failed    ? "has failed"
                        : file.cause == Cause::pending ? "is pending"
                                                       : "belongs to another shard";
    phrases.push_back(fmt::format("{} {}", file.path.string(), state));
  }
  return phrases;
}

void expect_one_result(const Ledger& ledger, const io::Destination& merged) {
  if (std::filesystem::exists(merged.path) && ledger.involves(merged.path))
    throw InputError(merged.path, "it is an input of this campaign or one of its outputs, so it cannot be the output");
  if (ledger.compatibility.conflict) throw InputError(*ledger.compatibility.conflict);
  if (!ledger.overlaps.empty()) {
    throw InputError(fmt::format("{}, so they would count twice. Move one of the two files to another folder",
                                 ledger.overlaps.front()));
  }
}

JobRecord record_of(const io::Paths& outputs) {
  JobRecord record = JobRecord::of_output(outputs.front());
  const Layout layout = layout_of(io::EventFileReader(io::h5::File::open(outputs.front())));
  for (const std::filesystem::path& path : std::span(outputs).subspan(1)) {
    if (layout_of(io::EventFileReader(io::h5::File::open(path))) != layout)
      throw InputError(path,
                       fmt::format("it cannot be merged with {}: it has other columns", outputs.front().string()));
    record.append(JobRecord::of_output(path));
  }
  return record;
}

}  // namespace

MergeSummary merge_outputs(const io::Paths& outputs, const MergeOptions& options, const Warn& warn) {
  options.output.check(outputs);
  const Ledger ledger = read_ledger(Stage::run, outputs, true);
  expect_one_result(ledger, options.output);
  io::Lineage lineage = lineage_of_merged(ledger);
  const std::vector<std::string> missing = missing_inputs(ledger, lineage);
  if (!missing.empty() && !options.partial) {
    throw InputError(
        fmt::format("the campaign is not finished, since {} of its inputs are missing: {}. 'fedreco status' "
                    "lists them. Finish the campaign, or give --partial to join the finished outputs",
                    missing.size(), list_changes(missing)));
  }
  MergeSummary summary;
  summary.inputs_missing = missing.size();
  io::Paths files;
  for (const OutputStatus& output : ledger.outputs) {
    if (!output.is_finished) continue;
    files.push_back(output.path);
    for (const InputStatus& input : output.inputs) summary.events_given_up += input.given_up;
  }
  if (files.empty()) throw InputError(outputs.front(), "no output is finished yet");
  options.output.check(files);
  if (const auto warning = ledger.duplicates()) warn(*warning);

  JobRecord record = record_of(files);
  record.lineage = std::move(lineage);
  record.order_tables(ledger.compatibility.tables);
  io::EventFileWriter writer(options.output, options.deflate_level);
  StepTimes times;
  for (const OutputStatus& output : ledger.outputs) {
    if (!output.is_finished) continue;
    const io::EventFileReader file(io::h5::File::open(output.path));
    if (io::stamp_of(output.path) != output.stamp) throw InputError(output.path, "it was changed during the merge");
    for (const std::string& name : file.names()) append_collection(file, name, writer);
    summary.events += file.events();
    times.add(StepTimes::of_attributes(file.file().attributes("/")));
  }
  io::h5::Attributes root = times.with(record.attributes());
  if (!missing.empty())
    root["partial"] = fmt::format("{} inputs are missing: {}", missing.size(), list_changes(missing));
  writer.publish(root);
  summary.files = files.size();
  summary.configuration = record.configuration;
  return summary;
}

}  // namespace fedreco
