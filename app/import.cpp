#include "io/import.hpp"

#include <fmt/format.h>

#include "command.hpp"

namespace fedreco::app {
namespace {

class Import : public Command {
 public:
  Import() : Command("import", "Turn FRD .raw files or pixeltrack-standalone's raw.bin into a raw file") {}

  void declare(Arguments& arguments) override {
    arguments.required_files("inputs", options_.inputs, "The files, told apart by their content");
    arguments.output(options_.output, "The raw file to write");
    arguments.texts("--assign", "DETECTOR=IDS", rules_, "Give FED ids to pixel, ecal, hcal or other: hcal=928,932");
    arguments.integer("--run", {0, 0xFFFFFFFF}, options_.run,
                      "The run number for a raw.bin, which has none (default 1)");
    arguments.compression(options_.deflate_level);
  }

  int execute(const campaign::World& /*world*/) override {
    for (const std::string& rule : rules_) options_.assignment.assign(rule);
    const io::ImportTotals totals = io::import_events(options_);
    const std::string output = options_.output.path.string();
    for (const auto& input : totals.inputs_without_events) warn(input.string() + " has no events");
    if (totals.error_records > 0) {
      warn(fmt::format("damaged data were kept, with {} error records; 'fedreco inspect' lists them",
                       totals.error_records));
    }
    fmt::print("Imported {} events with {} fragments ({} bytes) into {}\n", totals.events, totals.fragments,
               totals.bytes, output);
    return exit_code::done;
  }

 private:
  io::ImportOptions options_;
  std::vector<std::string> rules_;
};

}  // namespace

std::unique_ptr<Command> make_import() { return std::make_unique<Import>(); }

}  // namespace fedreco::app
