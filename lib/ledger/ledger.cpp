#include "ledger/ledger.hpp"

#include <algorithm>

namespace fedreco {

namespace fs = std::filesystem;

std::vector<InputStatus> Ledger::inputs() const {
  std::set<std::string> done;
  for (const OutputStatus& output : outputs) {
    for (const InputStatus& input : output.inputs) {
      if (input.state == InputStatus::State::done && !input.key.empty()) done.insert(input.key);
    }
  }
  std::vector<InputStatus> all;
  std::set<std::string> listed;
  for (const OutputStatus& output : outputs) {
    for (const InputStatus& input : output.inputs) {
      const bool is_made_up_for =
          output.is_finished && input.state != InputStatus::State::done && done.contains(input.key);
      if (!is_made_up_for) all.push_back(input);
      listed.insert(input.key);
    }
  }
  for (const auto& [key, file] : lineage.missing()) {
    if (file.was_asked_for() && !listed.contains(key)) all.push_back(InputStatus::of(key, file));
  }
  return all;
}

Ledger::Lumis Ledger::lumis() const {
  Lumis lumis;
  std::set<io::RunLumi> started_sections;
  std::set<io::RunLumi> unfinished_sections;
  const auto hold_back = [&](const fs::path& file, const io::Sections& sections) {
    if (!sections.is_known()) lumis.unknown.push_back(file);
    unfinished_sections.insert(sections.list().begin(), sections.list().end());
  };
  // A lumi section that the mask of one output left out may be complete in another output of the same input.
  const std::vector<InputStatus> all = inputs();
  std::map<std::string, std::vector<const InputStatus*>> statuses;
  for (const InputStatus& input : all) {
    if (!input.identity.empty()) statuses[input.key + input.identity].push_back(&input);
  }
  for (const InputStatus& input : all) {
    started_sections.insert(input.started_sections.list().begin(), input.started_sections.list().end());
    io::Sections open = input.unfinished_sections.is_known() ? io::Sections() : input.unfinished_sections;
    for (const io::RunLumi at : input.unfinished_sections.list()) {
      const auto has_it_whole = [&](const InputStatus* other) {
        return other->started_sections.may_hold(at) && !other->unfinished_sections.may_hold(at);
      };
      if (std::ranges::none_of(statuses[input.key + input.identity], has_it_whole)) open.add(at);
    }
    hold_back(input.path, open);
  }
  io::Lineage beyond = lineage;
  for (const OutputStatus& other : other_outputs) {
    for (const InputStatus& input : other.inputs) beyond.add_missing(input.key, input.as_missing());
  }
  for (const auto& [key, file] : beyond.missing()) hold_back(file.path, file.sections);

  for (const io::RunLumi at : started_sections) {
    if (!unfinished_sections.contains(at)) lumis.whole.add(at);
  }
  lumis.incomplete = started_sections.size() - lumis.whole.list().size();
  std::ranges::sort(lumis.unknown);
  lumis.unknown.erase(std::ranges::unique(lumis.unknown).begin(), lumis.unknown.end());
  return lumis;
}

std::optional<std::string> Ledger::duplicates() const {
  std::vector<io::FileSections> files;
  for (const OutputStatus& output : outputs) files.push_back({output.path, output.ranges});
  return io::find_duplicates(files, io::open_event_file).warning(files);
}

bool Ledger::involves(const fs::path& file) const {
  const std::string key = io::key_of(file);
  const auto names_it = [&](const OutputStatus& output) {
    const auto is_it = [&](const fs::path& path) {
      return path.filename() == file.filename() && io::key_of(path) == key;
    };
    return is_it(output.path) || std::ranges::any_of(output.inputs, [&](const InputStatus& input) {
             return input.key == key || is_it(input.path);
           });
  };
  return lineage.has_source(key) || lineage.missing().contains(key) || std::ranges::any_of(outputs, names_it) ||
         std::ranges::any_of(other_outputs, names_it);
}

}  // namespace fedreco
