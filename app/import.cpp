#include <fmt/format.h>

#include "campaign/folder_import.hpp"
#include "command.hpp"

namespace fedreco::app {
namespace {

class Import : public Command {
 public:
  Import()
      : Command("import", "Turn ROOT RAW files, HCAL local runs, FRD .raw files or pixeltrack's raw.bin into raw files",
                {"import RAW.root -o raw.h5", "import teststand.root --assign hcal=928 -o raw.h5",
                 "import @files.txt -o raw/"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_files(
        "inputs", options_.inputs,
        "The files, told apart by their content; folders of them; or @FILE with a name on each line");
    arguments.output(options_.output, "The raw file to write, or FOLDER/ for one for each input");
    arguments.texts("--assign", "DETECTOR=IDS", rules_, "Give FED ids to pixel, ecal, hcal or other: hcal=928,932");
    arguments.integer("--run", {0, 0xFFFFFFFF}, options_.run,
                      "The run number for a raw.bin, which has none (default 1)");
    arguments.text("--root-branch", "NAME", options_.root_branch,
                   "The label or branch to take, where a ROOT file has several collections of raw data");
    arguments.flag("--simulated", options_.from_simulate,
                   "The events came from simulate by way of export, so the built-in tables fit them");
    arguments.many_inputs(shard_, options_.skip_bad_files);
    arguments.compression(options_.deflate_level);
  }

  [[nodiscard]] bool uses_all_ranks() const override { return io::names_folder(options_.output.path); }

  int execute(const campaign::World& world) override {
    const io::ImportTotals totals = uses_all_ranks() ? into_folder(world) : into_file(world);
    if (world.is_first()) print(totals);
    return report_skipped(world, totals.skipped);
  }

 private:
  void settle_options(const campaign::World& world) {
    for (const std::string& rule : rules_) options_.assignment.assign(rule);
    options_.inputs = io::expand_inputs(options_.inputs, io::FolderContent::daq_files, warning_once(world));
  }

  io::ImportTotals into_file(const campaign::World& world) {
    settle_options(world);
    options_.inputs = shard_.of(options_.inputs);
    return io::import_events(options_);
  }

  io::ImportTotals into_folder(const campaign::World& world) {
    world.together([&] { settle_options(world); });
    return campaign::import_into_folder(world, options_, shard_);
  }

  void print(const io::ImportTotals& totals) const {
    const std::string output = options_.output.path.string();
    for (const std::string& input : totals.inputs_without_events) warn(input + " has no events");
    if (totals.error_records > 0) {
      warn(fmt::format("damaged data were kept, with {} error records; 'fedreco inspect' lists them",
                       totals.error_records));
    }
    if (totals.files_done_before > 0) fmt::print("{} files were already imported\n", totals.files_done_before);
    const bool is_one_file = !uses_all_ranks() && totals.files_written == 1;
    fmt::print("Imported {} events with {} fragments ({} bytes) into {}\n", totals.events, totals.fragments,
               totals.bytes, is_one_file ? output : fmt::format("{} files in {}", totals.files_written, output));
  }

  io::ImportOptions options_;
  io::Shard shard_;
  std::vector<std::string> rules_;
};

}  // namespace

std::unique_ptr<Command> make_import() { return std::make_unique<Import>(); }

}  // namespace fedreco::app
