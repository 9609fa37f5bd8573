#include "plan/job_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "io/store/format.hpp"
#include "io/store/summary.hpp"
#include "plan/build_info.hpp"
#include "plan/survey.hpp"

namespace fedreco {
namespace {

std::vector<TableRecord> tables_in(const io::Json& conditions) {
  std::vector<TableRecord> tables;
  for (const io::Json& table : conditions.at("tables")) tables.push_back(TableRecord::of(table));
  return tables;
}

std::map<std::string, std::string> choices_of(const Job& job, std::span<const InputSurvey> surveys) {
  io::Json eras = io::Json::array();
  std::vector<std::string> stand_ins;
  io::Json left_out = io::Json::array();
  std::set<std::pair<std::uint32_t, std::string_view>> seen;
  for (const InputSurvey& survey : surveys) {
    for (const RunChoices& choices : survey.choices) {
      if (!seen.emplace(choices.run, choices.values).second) continue;
      io::Json item{{"run", choices.run}};
      item.update(io::Json::parse(choices.values));
      eras.push_back(item);
    }
    add_new(stand_ins, survey.stand_ins);
  }
  for (const LeftOut& item : job.left_out) left_out.push_back({{"steps", item.steps}, {"lacking", item.tables}});
  return {{"eras", io::to_text(eras)}, {"stand_ins", io::to_text(stand_ins)}, {"left_out", io::to_text(left_out)}};
}

}  // namespace

JobRecord JobRecord::of(const Job& job, const io::Conditions& all, std::span<const InputSurvey> surveys,
                        io::Lineage lineage) {
  io::Json described{{"path", all.path}, {"tables", io::Json::array()}};
  for (const std::size_t entry : tables_used(surveys))
    described["tables"].push_back(io::describe(all.entries()[entry]));
  lineage.add(lineage_of(surveys));
  return {{current_results_version, job.config.to_toml(), tables_in(described), job.filter.text()},
          std::string(io::fedreco_version()),
          build_info(),
          members_of<InputRecord>(surveys, &InputSurvey::record),
          io::to_text(described),
          choices_of(job, surveys),
          std::move(lineage)};
}

JobRecord JobRecord::of_attributes(const io::h5::Attributes& root, const std::filesystem::path& file) {
  const auto text = [&](const char* name) { return io::h5::find_attribute<std::string>(root, name).value_or(""); };
  const std::int64_t results_version = io::h5::find_attribute<std::int64_t>(root, "results_version").value_or(1);
  JobRecord record{{results_version, text("configuration"), {}, {text("lumi_mask"), text("pick")}},
                   text("fedreco_version"),
                   text("build"),
                   {},
                   text("conditions"),
                   {},
                   io::Lineage::of_attributes(root, file)};
  const auto damaged = [&] { return InputError(file, "its record of inputs and conditions is missing or damaged"); };
  try {
    for (const char* name : {"eras", "stand_ins", "left_out"}) {
      if (root.contains(name)) record.choices[name] = io::to_text(io::Json::parse(text(name)).get<io::Json::array_t>());
    }
    record.tables = tables_in(io::Json::parse(record.conditions));
    for (const io::Json& input : io::Json::parse(text("inputs"))) record.inputs.push_back(InputRecord::of(input));
    if (root.contains("ledger")) {
      const io::Json ledger = io::Json::parse(text("ledger"));
      for (std::size_t i = 0; InputRecord & input : record.inputs) {
        input.key = ledger.at("input_keys").at(i);
        input.stamp = ledger.at("input_stamps").at(i++);
      }
    }
  } catch (const io::Json::exception&) {
    throw damaged();
  } catch (const InputError&) {
    throw damaged();
  }
  return record;
}

JobRecord JobRecord::of_output(const std::filesystem::path& path) {
  const io::h5::File file = io::h5::File::open(path);
  io::expect_format(file, io::output_format);
  return of_attributes(file.attributes("/"), path);
}

io::h5::Attributes JobRecord::attributes() const {
  io::Json list = io::Json::array();
  for (const InputRecord& input : inputs) list.push_back(input.to_json());
  // The locations and time stamps of the files have their own attribute, because they may differ between equal jobs.
  io::Json ledger = lineage.to_json();
  ledger["input_keys"] = members_of<std::string>(inputs, &InputRecord::key);
  ledger["input_stamps"] = members_of<std::string>(inputs, &InputRecord::stamp);
  io::h5::Attributes root = io::format_attributes(io::output_format);
  root.insert(
      {{"build", build}, {"configuration", configuration}, {"inputs", io::to_text(list)}, {"conditions", conditions}});
  if (!filter.lumi_mask.empty()) root["lumi_mask"] = filter.lumi_mask;
  if (!filter.pick.empty()) root["pick"] = filter.pick;
  root.insert(choices.begin(), choices.end());
  root["results_version"] = results_version;
  root["ledger"] = io::to_text(ledger);
  return root;
}

void JobRecord::add_builds_of(const JobRecord& other) {
  for (const std::string_view one : split(other.build, ";")) {
    const std::string named = other.version == version || one.starts_with("fedreco")
                                  ? std::string(one)
                                  : fmt::format("fedreco {}, {}", other.version, one);
    if (build.find(named) == std::string::npos) build += "; " + named;
  }
}

void JobRecord::append(const JobRecord& other) {
  inputs.insert(inputs.end(), other.inputs.begin(), other.inputs.end());
  if (filter.lumi_mask != other.filter.lumi_mask) filter.lumi_mask.clear();
  if (filter.pick != other.filter.pick) filter.pick.clear();
  add_builds_of(other);
  for (const auto& [name, text] : other.choices) {
    io::Json list = io::Json::parse(choices.try_emplace(name, "[]").first->second);
    add_new(list, io::Json::parse(text));
    choices[name] = io::to_text(list);
  }
  const std::set<TableRecord> known(tables.begin(), tables.end());
  if (std::ranges::all_of(other.tables, [&](const TableRecord& table) { return known.contains(table); })) return;
  io::Json described = io::Json::parse(conditions);
  const io::Json others = io::Json::parse(other.conditions);
  for (std::size_t i = 0; i < other.tables.size(); ++i) {
    if (known.contains(other.tables[i])) continue;
    tables.push_back(other.tables[i]);
    described["tables"].push_back(others["tables"][i]);
  }
  conditions = io::to_text(described);
}

void JobRecord::order_tables(const std::vector<TableRecord>& order) {
  io::Json described = io::Json::parse(conditions);
  std::map<TableRecord, io::Json> items;
  for (const io::Json& item : described["tables"]) items[TableRecord::of(item)] = item;
  described["tables"].clear();
  tables.clear();
  for (const TableRecord& table : order) {
    if (!items.contains(table)) continue;
    described["tables"].push_back(items[table]);
    tables.push_back(table);
  }
  conditions = io::to_text(described);
}

std::vector<std::string> JobRecord::input_changes(const JobRecord& earlier) const {
  // The checksum of the event ids is computed differently in each results version.
  const bool compares_ids = results_version == earlier.results_version;
  std::vector<std::string> found;
  if (inputs.size() != earlier.inputs.size()) {
    found.push_back(fmt::format("the number of inputs was {}, and is now {}", earlier.inputs.size(), inputs.size()));
  }
  for (std::size_t i = 0; i < std::min(inputs.size(), earlier.inputs.size()); ++i) {
    if (const auto change = inputs[i].change_since(earlier.inputs[i], compares_ids)) found.push_back(*change);
  }
  return found;
}

std::vector<std::string> JobRecord::job_changes(const JobRecord& earlier) const {
  std::vector<std::string> found = changes(earlier);
  std::ranges::move(input_changes(earlier), std::back_inserter(found));
  return found;
}

}  // namespace fedreco
