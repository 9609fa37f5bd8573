#include "io/store/summary.hpp"

#include <map>

#include "io/store/conditions_file.hpp"
#include "io/store/event_columns.hpp"
#include "io/store/format.hpp"
#include "io/store/lineage.hpp"

namespace fedreco::io {
namespace {

Json provenance(const h5::Attributes& root) {
  Json values = Json::object();
  for (const auto& [name, attribute] : root) {
    if (name == "format" || name == "format_version") continue;
    if (const auto* text = std::get_if<std::string>(&attribute)) {
      const Json parsed = Json::parse(*text, nullptr, false);
      values[name] = parsed.is_structured() ? parsed : Json(*text);
    } else {
      values[name] = std::get<std::int64_t>(attribute);
    }
  }
  return values;
}

Json count_runs(const EventFileReader& file) {
  struct Run {
    std::size_t events = 0;
    std::uint32_t first_lumi = Validity::unbounded;
    std::uint32_t last_lumi = 0;
  };
  std::map<std::uint32_t, Run> runs;
  for_each_piece(file.events(), [&](EventRange range) {
    for (const daq::EventHeader& header : file.headers(range)) {
      Run& run = runs[header.run];
      run = {run.events + 1, std::min(run.first_lumi, header.lumi), std::max(run.last_lumi, header.lumi)};
    }
  });
  Json list = Json::array();
  for (const auto& [number, run] : runs) {
    list.push_back(
        {{"run", number}, {"events", run.events}, {"first_lumi", run.first_lumi}, {"last_lumi", run.last_lumi}});
  }
  return list;
}

void count_errors(const EventFileReader& file, const std::string& name, Json& list) {
  const CollectionReader& errors = file.collection(name);
  const auto is_needed = [](const h5::Dataset& column) {
    return column.info().name == "type" || column.info().name == "fed";
  };
  if (std::ranges::count_if(errors.columns(), is_needed) < 2) return;  // The job kept only other columns.
  std::map<std::uint16_t, std::map<std::uint16_t, std::size_t>> counts;
  for_each_piece(errors.rows(), [&](EventRange rows) {
    const auto types = errors.read<std::uint16_t>("type", rows.first, rows.end());
    const auto feds = errors.read<std::uint16_t>("fed", rows.first, rows.end());
    for (std::size_t i = 0; i < rows.count; ++i) ++counts[types[i]][feds[i]];
  });
  const auto stored_names = h5::find_attribute<std::string>(file.file().attributes(name), "type_names");
  const Json names = Json::parse(stored_names.value_or("{}"), nullptr, false);
  for (const auto& [type, feds] : counts) {
    std::size_t total = 0;
    Json by_fed = Json::object();
    for (const auto& [fed, count] : feds) {
      by_fed[fed == no_fed ? "none" : std::to_string(fed)] = count;
      total += count;
    }
    const auto found = names.find(std::to_string(type));
    const Json text = found != names.end() && found->is_string() ? *found : Json("unknown");
    list.push_back({{"collection", name}, {"type", type}, {"name", text}, {"count", total}, {"by_fed", by_fed}});
  }
}

void summarise_events(const EventFileReader& file, Json& summary) {
  summary["events"] = file.events();
  summary["runs"] = count_runs(file);
  Json collections = Json::object();
  Json errors = Json::array();
  for (const std::string& name : file.names()) {
    const CollectionReader& collection = file.collection(name);
    if (!collection.has_offsets()) continue;
    for_each_piece(file.events(), [&](EventRange range) { static_cast<void>(collection.offsets(range)); });
    Json columns = Json::array();
    for (const h5::Dataset& column : collection.columns()) columns.push_back(column.info().name);
    collections[name] = {{"rows", collection.rows()}, {"columns", columns}};
    if (name.ends_with("/errors")) count_errors(file, name, errors);
  }
  summary["collections"] = collections;
  summary["errors"] = errors;
}

}  // namespace

void put_times(Json& object, TimeRange times) {
  if (!times.is_any()) object.update({{"first_time", times.first}, {"last_time", times.last}});
}

TimeRange times_in(const Json& object) {
  return {object.value("first_time", TimeRange{}.first), object.value("last_time", TimeRange{}.last)};
}

Json describe(const ConditionsEntry& entry) {
  Json described{{"table", entry.name},
                 {"runs", entry.validity.text()},
                 {"source", entry.source},
                 {"builtin", entry.builtin},
                 {"content_id", entry.content_id()}};
  put_times(described, entry.validity.times);
  if (!entry.origin.global_tag.empty()) described["global_tag"] = entry.origin.global_tag;
  if (!entry.origin.tag.empty()) described.update({{"tag", entry.origin.tag}, {"hash", entry.origin.hash}});
  return described;
}

Json summarise(const std::filesystem::path& path) {
  const h5::File file = h5::File::open(path);
  const Format format = format_of(file);
  const h5::Attributes root = file.attributes("/");
  Json summary{{"file", path.string()},
               {"format", format.name},
               {"format_version", std::get<std::int64_t>(root.at("format_version"))}};
  if (format == conditions_format) {
    summary["tables"] = Json::array();
    const Conditions conditions = read_conditions(path);
    for (const ConditionsEntry& entry : conditions.entries()) summary["tables"].push_back(describe(entry));
  } else {
    summarise_events(EventFileReader(file), summary);
  }
  summary["provenance"] = provenance(root);
  // The timing is moved out of the provenance, so that equal jobs have equal provenance.
  if (summary["provenance"].contains("timing")) {
    const Json timing = summary["provenance"]["timing"];
    summary["provenance"].erase("timing");
    summary["timing"] = timing;
  }
  summary["provenance"].erase("ledger");
  if (format != conditions_format) summary["missing"] = Lineage::of_attributes(root, path).to_json()["missing"];
  return summary;
}

}  // namespace fedreco::io
