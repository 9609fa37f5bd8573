#include <fmt/format.h>

#include "command.hpp"
#include "detectors/builtin_conditions.hpp"
#include "detectors/database_tables.hpp"
#include "detectors/tables.hpp"
#include "io/store/conditions_file.hpp"

namespace fedreco::app {
namespace {

std::vector<std::string> all_examples() {
  std::vector<std::string> examples{
      "conditions --conddb global_tag.db --global-tag NAME --runs 320000-320100 -o conditions.h5"};
  for (const DetectorEntry& detector : catalogue()) std::ranges::copy(detector.examples, std::back_inserter(examples));
  return examples;
}

/// One flag of a detector, and what the command line gives for it.
class TableArgument {
 public:
  explicit TableArgument(const TableFlag& flag) : flag_(&flag) {}

  void declare(Arguments& arguments) {
    if (flag_->may_repeat) {
      arguments.texts(flag_->name, flag_->form, repeated_, flag_->help);
    } else if (flag_->choices.empty()) {
      arguments.text(flag_->name, flag_->form, single_, flag_->help);
    } else {
      arguments.choice(flag_->name, flag_->choices, single_, flag_->help);
    }
  }

  [[nodiscard]] const TableFlag& flag() const { return *flag_; }
  [[nodiscard]] TableSpec::Values values() const { return single_ ? TableSpec::Values{*single_} : repeated_; }

 private:
  const TableFlag* flag_;
  std::optional<std::string> single_;
  TableSpec::Values repeated_;
};

/// Entries of one table and one source share a line.
void print_entries(std::vector<const io::ConditionsEntry*> entries) {
  std::ranges::stable_sort(entries, {}, &io::ConditionsEntry::name);
  for (auto first = entries.begin(); first != entries.end();) {
    const io::ConditionsEntry& entry = **first;
    const auto end = std::find_if(first, entries.end(), [&](const io::ConditionsEntry* other) {
      return other->name != entry.name || other->source != entry.source || other->origin.tag != entry.origin.tag;
    });
    fmt::print("  {:<28} runs {:<16} {}{}{}\n", entry.name,
               io::Validity{entry.validity.first, end[-1]->validity.last}.text(), entry.source,
               entry.origin.tag.empty() ? "" : ", tag " + entry.origin.tag,
               end - first == 1 ? "" : fmt::format(", {} entries", end - first));
    first = end;
  }
}

std::string effect_of_missing(const std::string& table, const TableRequest& request) {
  const io::ConditionsEntry* entry = request.conditions.holding_at(table, request.range.first);
  if (entry != nullptr && !entry->builtin) return "the table stays as it is in --base";
  if (entry != nullptr && entry->is_gap) return "the tag has no payload, so the table stays built-in";
  const TableSpec::Kind kind = table_spec(table).kind;
  return kind == TableSpec::Kind::rule       ? "the table stays built-in"
         : kind == TableSpec::Kind::stand_in ? "the table stays built-in, as a stand-in"
                                             : "the table stays built-in, which is only for simulated events";
}

void print_missing(std::vector<MissingRecord> missing, const TableRequest& request) {
  std::erase_if(missing, [&](const MissingRecord& record) {
    const TableSpec& table = table_spec(record.table);
    return table.read && request.flags.contains(table.flag.name);
  });
  if (!missing.empty()) fmt::print("Missing from the chosen tags, for these runs\n");
  for (const auto& [table, record, effect] : missing)
    fmt::print("  {:<28} {}: {}\n", table, record, effect.empty() ? effect_of_missing(table, request) : effect);
}

class Conditions : public Command {
 public:
  Conditions()
      : Command("conditions",
                "Make a conditions file from CMS's database or your tables, with built-in tables for the rest",
                all_examples()) {
    for (const DetectorEntry& detector : catalogue()) {
      for (const TableSpec& table : detector.tables) {
        if (table.read) table_arguments_.emplace_back(table.flag);
      }
      for (const TableFlag& flag : detector.reader_flags) table_arguments_.emplace_back(flag);
    }
  }

  void declare(Arguments& arguments) override {
    arguments.output(output_, "The conditions file to write");
    arguments.file("--base", base_, "Start from this conditions file, and not from the built-in tables");
    arguments.text("--runs", "A-B", runs_,
                   "The runs for which the new tables hold (default: all). A and B are each RUN or RUN:LUMI");
    arguments.choice("--era", {daq::era_names.begin() + 1, daq::era_names.end()}, era_,
                     "Follow the rules of this era (default: the era of each event's run; simulated events have none)");
    arguments.texts(std::string(database_flag), "FILE.db", databases_,
                    "Take tables from this SQLite file of CMS's conditions database. Repeat the flag for more files");
    arguments.text("--global-tag", "NAME", selection_.global_tag,
                   "The global tag to take from --conddb (default: the only one, unless --tag is given)");
    arguments.texts("--tag", "RECORD[:LABEL]=TAG", selection_.tags,
                    "Take this tag from --conddb for that record, in place of the global tag's. The tag - leaves the "
                    "record out. Repeat the flag for more records");
    arguments.text("--snapshot", "TIME", selection_.snapshot,
                   "Ignore what was added to the tags after this UTC time, or nothing with 'none' (default: the global "
                   "tag's snapshot)");
    for (TableArgument& argument : table_arguments_) argument.declare(arguments);
    arguments.compression(deflate_level_);
  }

  int execute(const World& /*world*/) override {
    io::Conditions conditions;
    TableRequest request{conditions, runs_ ? io::Validity::parse(*runs_) : io::Validity{}, {}, warn};
    selection_.files.assign(databases_.begin(), databases_.end());
    if (!databases_.empty()) {
      request.flags[std::string(database_flag)] = databases_;
    } else if (selection_.global_tag || !selection_.tags.empty() || selection_.snapshot) {
      throw InputError("--global-tag, --tag and --snapshot need --conddb");
    }
    std::vector<std::filesystem::path> sources = selection_.files;
    for (const TableArgument& argument : table_arguments_) {
      const TableSpec::Values values = argument.values();
      if (!values.empty()) request.flags[argument.flag().name] = values;
      if (argument.flag().names_files()) sources.insert(sources.end(), values.begin(), values.end());
    }
    output_.check(sources);

    if (base_) {
      conditions = load_conditions(base_);
    } else {
      for (const TableSpec& table : all_tables()) conditions.add(builtin_entry(table), request.range);
    }
    const auto missing = databases_.empty() ? std::vector<MissingRecord>() : add_database_tables(selection_, request);
    if (era_) {
      const auto era = static_cast<daq::Era>(std::ranges::find(daq::era_names, *era_) - daq::era_names.begin());
      request.add(GivenEra{era}, *era_);
    }
    for (const TableSpec& table : all_tables()) {
      if (table.read && request.flags.contains(table.flag.name)) table.read(request.flags.at(table.flag.name), request);
    }
    io::write_conditions(conditions, output_, deflate_level_);

    fmt::print("Wrote {}\n", output_.path.string());
    print_entries(conditions.visible());
    print_missing(missing, request);
    return exit_code::done;
  }

 private:
  io::Destination output_;
  std::optional<std::filesystem::path> base_;
  std::optional<std::string> runs_;
  std::optional<std::string> era_;
  std::vector<std::string> databases_;
  io::conddb::Selection selection_;
  std::vector<TableArgument> table_arguments_;
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_conditions() { return std::make_unique<Conditions>(); }

}  // namespace fedreco::app
