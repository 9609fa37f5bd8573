#include "campaign/job_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "campaign/build_info.hpp"
#include "campaign/survey.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "io/format.hpp"
#include "io/summary.hpp"

namespace fedreco::campaign {
namespace {

std::vector<JobRecord::Table> tables_in(const io::Json& conditions) {
  std::vector<JobRecord::Table> tables;
  for (const io::Json& table : conditions.at("tables")) {
    tables.push_back({table.at("table"), table.at("runs"), table.at("content_id")});
  }
  return tables;
}

std::map<std::string_view, std::string_view> keys_of(const std::string& configuration) {
  std::map<std::string_view, std::string_view> keys;
  for (const std::string_view line : split(configuration, "\n")) {
    const std::size_t equals = line.find(" = ");
    if (equals != std::string_view::npos) keys[line.substr(0, equals)] = line.substr(equals + 3);
  }
  return keys;
}

std::optional<std::string> input_change(const InputRecord& now, const InputRecord& earlier) {
  if (!earlier.error.empty()) return std::nullopt;
  if (!now.error.empty()) return fmt::format("an input can no longer be read ({})", now.error);
  const bool same_data = now.content_id == earlier.content_id && now.events == earlier.events;
  if (same_data && now.events_taken != earlier.events_taken) {
    return fmt::format("--max-events or --lumi-mask took {} events of the input {}, and now {}", earlier.events_taken,
                       now.path, now.events_taken);
  }
  if (same_data && (earlier.ids_checksum.empty() || now.ids_checksum == earlier.ids_checksum)) return std::nullopt;
  return now.path == earlier.path ? fmt::format("the input {} has other content", now.path)
                                  : fmt::format("the input {} is now {}, with other content", earlier.path, now.path);
}

std::map<std::string, std::string> choices_of(const Task& task, std::span<const InputSurvey> surveys) {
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
  for (const LeftOut& item : task.left_out) left_out.push_back({{"steps", item.steps}, {"lacking", item.tables}});
  return {{"eras", io::to_text(eras)}, {"stand_ins", io::to_text(stand_ins)}, {"left_out", io::to_text(left_out)}};
}

}  // namespace

JobRecord JobRecord::of(const Task& task, const io::Conditions& all, std::span<const InputSurvey> surveys) {
  io::Json described{{"path", all.path}, {"tables", io::Json::array()}};
  for (const std::size_t entry : tables_used(surveys)) described["tables"].push_back(io::describe(all.entries[entry]));
  return {std::string(io::fedreco_version()),
          build_info(),
          task.job.to_toml(),
          members_of<InputRecord>(surveys, &InputSurvey::record),
          io::to_text(described),
          tables_in(described),
          task.lumi_mask ? task.lumi_mask->to_json() : "",
          choices_of(task, surveys),
          current_results_version};
}

JobRecord JobRecord::of_attributes(const io::h5::Attributes& root, const std::filesystem::path& file) {
  const auto text = [&](const char* name) { return io::h5::find_attribute<std::string>(root, name).value_or(""); };
  JobRecord record{text("fedreco_version"),
                   text("build"),
                   text("configuration"),
                   {},
                   text("conditions"),
                   {},
                   text("lumi_mask"),
                   {},
                   io::h5::find_attribute<std::int64_t>(root, "results_version").value_or(1)};
  try {
    for (const char* name : {"eras", "stand_ins", "left_out"}) {
      if (root.contains(name)) record.choices[name] = io::to_text(io::Json::parse(text(name)).get<io::Json::array_t>());
    }
    record.tables = tables_in(io::Json::parse(record.conditions));
    for (const io::Json& input : io::Json::parse(text("inputs"))) {
      const std::size_t events = input.at("events");
      record.inputs.push_back({input.at("path"), events, input.value("events_taken", events), input.at("content_id"),
                               input.value("ids_checksum", ""), input.value("error", "")});
    }
  } catch (const io::Json::exception&) {
    throw InputError(file, "its record of inputs and conditions is missing or damaged");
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
  for (const InputRecord& input : inputs) {
    list.push_back({{"path", input.path},
                    {"events", input.events},
                    {"content_id", input.content_id},
                    {"events_taken", input.events_taken},
                    {"ids_checksum", input.ids_checksum}});
    if (!input.error.empty()) list.back()["error"] = input.error;
  }
  io::h5::Attributes root = io::format_attributes(io::output_format);
  root.insert(
      {{"build", build}, {"configuration", configuration}, {"inputs", io::to_text(list)}, {"conditions", conditions}});
  if (!lumi_mask.empty()) root["lumi_mask"] = lumi_mask;
  root.insert(choices.begin(), choices.end());
  root["results_version"] = results_version;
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
  if (lumi_mask != other.lumi_mask) lumi_mask.clear();
  add_builds_of(other);
  for (const auto& [name, text] : other.choices) {
    io::Json list = io::Json::parse(choices.try_emplace(name, "[]").first->second);
    add_new(list, io::Json::parse(text));
    choices[name] = io::to_text(list);
  }
  for (std::size_t i = 0; i < other.tables.size(); ++i) {
    if (std::ranges::count(tables, other.tables[i]) > 0) continue;
    tables.push_back(other.tables[i]);
    io::Json described = io::Json::parse(conditions);
    described["tables"].push_back(io::Json::parse(other.conditions)["tables"][i]);
    conditions = io::to_text(described);
  }
}

std::vector<std::string> JobRecord::configuration_changes(const JobRecord& earlier) const {
  std::vector<std::string> found;
  if (results_version != earlier.results_version) {
    found.push_back(fmt::format("the results were those of version {}, and are now of version {}",
                                earlier.results_version, results_version));
  }
  auto now = keys_of(configuration);
  auto before = keys_of(earlier.configuration);
  for (const auto& [key, value] : before) now.try_emplace(key, "not set");
  for (const auto& [key, value] : now) {
    const std::string_view was = before.try_emplace(key, "not set").first->second;
    if (was != value) found.push_back(fmt::format("the configuration had {} = {}, and now {}", key, was, value));
  }
  return found;
}

std::vector<std::string> JobRecord::changes(const JobRecord& earlier) const {
  std::vector<std::string> found = configuration_changes(earlier);
  if (lumi_mask != earlier.lumi_mask) found.emplace_back("the lumi mask differs");
  if (inputs.size() != earlier.inputs.size()) {
    found.push_back(fmt::format("the number of inputs was {}, and is now {}", earlier.inputs.size(), inputs.size()));
  }
  for (std::size_t i = 0; i < std::min(inputs.size(), earlier.inputs.size()); ++i) {
    if (const auto change = input_change(inputs[i], earlier.inputs[i])) found.push_back(*change);
  }
  std::set<std::string> names;
  for (const Table& table : tables) names.insert(table.name);
  for (const std::string& name : names) {
    const auto entries = [&](std::vector<Table> all) {
      std::erase_if(all, [&](const Table& table) { return table.name != name; });
      return all;
    };
    if (entries(tables) != entries(earlier.tables))
      found.push_back(fmt::format("the conditions have another {}", name));
  }
  return found;
}

StepTimes StepTimes::of_attributes(const io::h5::Attributes& root) {
  try {
    const io::Json json = io::Json::parse(io::h5::find_attribute<std::string>(root, "timing").value_or(""));
    StepTimes times{json.at("events"), {}};
    for (const auto& step : json.at("seconds").items()) times.seconds.add(step.key(), step.value());
    return times;
  } catch (const io::Json::exception&) {
    return {};
  }
}

io::h5::Attributes StepTimes::with(io::h5::Attributes root) const {
  io::Json json{{"events", events}, {"seconds", io::Json::object()}};
  for (std::size_t i = 0; i < seconds.names.size(); ++i) json["seconds"][seconds.names[i]] = seconds.values[i];
  root["timing"] = io::to_text(json);
  return root;
}

void StepTimes::add(const StepTimes& more) {
  events += more.events;
  seconds.add(more.seconds);
}

std::string list_changes(const std::vector<std::string>& changes) {
  const std::size_t shown = std::min<std::size_t>(changes.size(), 5);
  const std::string rest = shown == changes.size() ? "" : fmt::format("; and {} more", changes.size() - shown);
  return fmt::format("{}{}", fmt::join(std::span(changes).first(shown), "; "), rest);
}

}  // namespace fedreco::campaign
