#include <fmt/format.h>

#include "command.hpp"
#include "detectors/builtin_conditions.hpp"
#include "detectors/tables.hpp"
#include "table_options.hpp"

namespace fedreco::app {
namespace {

class Conditions : public Command {
 public:
  Conditions()
      : Command("conditions", "Make a conditions file: the built-in tables, with the given ones in their place",
                {"conditions --ecal-map EEMap.txt -o conditions.h5",
                 "conditions --base old.h5 --runs 320000- --ecal-intercalib ic.xml -o new.h5"}) {}

  void declare(Arguments& arguments) override {
    arguments.output(output_, "The conditions file to write");
    arguments.file("--base", base_, "Start from this conditions file instead");
    arguments.text("--runs", "A-B", runs_,
                   "Where the new tables hold (default: everywhere); an end is RUN or RUN:LUMI");
    arguments.choice("--era", {daq::era_names.begin() + 1, daq::era_names.end()}, era_,
                     "Whose rules to follow (default: the era of each event's run; simulated events have none)");
    for (const auto& detector : detectors_) detector->declare(arguments);
    arguments.compression(deflate_level_);
  }

  int execute(const World& /*world*/) override {
    const io::Validity validity = runs_ ? io::Validity::parse(*runs_) : io::Validity{};
    std::vector<std::filesystem::path> sources;
    for (const auto& detector : detectors_) std::ranges::copy(detector->files(), std::back_inserter(sources));
    output_.check(sources);

    io::Conditions conditions = load_conditions(base_);
    if (!base_) {
      for (io::ConditionsEntry& entry : conditions.entries) entry.validity = validity;
    }
    if (era_) {
      const auto era = static_cast<daq::Era>(std::ranges::find(daq::era_names, *era_) - daq::era_names.begin());
      conditions.add(io::ConditionsEntry::of(GivenEra{era}, *era_), validity);
    }
    for (const auto& detector : detectors_) detector->add_tables(conditions, validity);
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
  std::array<std::unique_ptr<TableOptions>, 3> detectors_{make_pixel_table_options(), make_ecal_table_options(),
                                                          make_hcal_table_options()};
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_conditions() { return std::make_unique<Conditions>(); }

}  // namespace fedreco::app
