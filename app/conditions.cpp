#include <fmt/format.h>

#include "command.hpp"
#include "detectors/builtin_conditions.hpp"
#include "detectors/table_request.hpp"
#include "detectors/tables.hpp"

namespace fedreco::app {
namespace {

std::vector<std::string> examples_of_detectors() {
  std::vector<std::string> examples;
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

class Conditions : public Command {
 public:
  Conditions()
      : Command("conditions", "Make a conditions file from your tables, with built-in tables for the rest",
                examples_of_detectors()) {
    for (const DetectorEntry& detector : catalogue()) {
      for (const TableSpec& table : detector.tables) table_arguments_.emplace_back(table.flag);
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
    for (TableArgument& argument : table_arguments_) argument.declare(arguments);
    arguments.compression(deflate_level_);
  }

  int execute(const World& /*world*/) override {
    io::Conditions conditions;
    TableRequest request{conditions, runs_ ? io::Validity::parse(*runs_) : io::Validity{}, {}, warn};
    std::vector<std::filesystem::path> sources;
    for (const TableArgument& argument : table_arguments_) {
      const TableSpec::Values values = argument.values();
      if (!values.empty()) request.flags[argument.flag().name] = values;
      if (argument.flag().names_files()) sources.insert(sources.end(), values.begin(), values.end());
    }
    output_.check(sources);

    conditions = load_conditions(base_);
    if (!base_) {
      for (io::ConditionsEntry& entry : conditions.entries) entry.validity = request.range;
    }
    if (era_) {
      const auto era = static_cast<daq::Era>(std::ranges::find(daq::era_names, *era_) - daq::era_names.begin());
      request.add(GivenEra{era}, *era_);
    }
    for (const TableSpec& table : all_tables()) {
      if (request.flags.contains(table.flag.name)) table.read(request.flags.at(table.flag.name), request);
    }
    conditions.write(output_, deflate_level_);

    fmt::print("Wrote {}\n", output_.path.string());
    for (const io::ConditionsEntry& entry : io::Conditions::read(output_.path).entries) {
      fmt::print("  {:<28} runs {:<16} {}\n", entry.name, entry.validity.text(), entry.source);
    }
    return exit_code::done;
  }

 private:
  io::Destination output_;
  std::optional<std::filesystem::path> base_;
  std::optional<std::string> runs_;
  std::optional<std::string> era_;
  std::vector<TableArgument> table_arguments_;
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_conditions() { return std::make_unique<Conditions>(); }

}  // namespace fedreco::app
