#include <fmt/format.h>

#include "command.hpp"
#include "driver/import_job.hpp"

namespace fedreco::app {
namespace {

class Import : public Command {
 public:
  Import()
      : Command(
            "import",
            "Convert ROOT RAW files, HCAL local runs, FRD .raw files or pixeltrack's raw.bin into fedreco raw files",
            {"import RAW.root -o raw.h5", "import teststand.root --assign hcal=928 -o raw.h5",
             "import @files.txt -o raw/"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_files("inputs", arguments_,
                             "Files, folders of files, or @LIST, a text file with one name per line. The format of "
                             "each file is found from its content");
    arguments.output(job_.output,
                     "The raw file to write. A name that ends with / is a folder, which gets one raw file per input");
    arguments.texts("--assign", "DETECTOR=IDS", rules_,
                    "Assign FED ids to a detector, as in hcal=928,932. DETECTOR is pixel, ecal, hcal or other");
    arguments.integer("--run", {0, 0xFFFFFFFF}, job_.options.run,
                      "The run number for a raw.bin file, which does not store one (default 1)");
    arguments.text("--root-branch", "NAME", job_.options.root_branch,
                   "The label or branch to read, if a ROOT file has several collections of raw data");
    arguments.flag("--simulated", job_.options.from_simulate,
                   "Declare that the events were made by 'fedreco simulate' and then exported, so that the built-in "
                   "tables fit them");
    arguments.pick(picked_);
    arguments.many_inputs(job_.shard, job_.options.skip_bad_files);
    arguments.compression(job_.options.deflate_level);
  }

  [[nodiscard]] bool uses_all_ranks() const override { return io::names_folder(job_.output.path); }

  int execute(const World& world) override {
    const auto settle_options = [&] {
      for (const std::string& rule : rules_) job_.options.assignment.assign(rule);
      job_.inputs = io::expand_inputs(arguments_, io::FolderContent::daq_files,
                                      folders_without_inputs(job_.output.path), warning_once(world));
      job_.options.pick = io::EventPick::of_arguments(picked_);
      job_.options.must_pick_any = job_.options.pick && !uses_all_ranks() && job_.shard.count == 1;
      std::ranges::copy(io::EventPick::files_among(picked_), std::back_inserter(job_.inputs.lists));
    };
    uses_all_ranks() ? world.on_all_ranks(settle_options) : settle_options();
    const ImportSummary summary = uses_all_ranks() ? import_into_folder(world, job_) : import_into_file(job_);
    if (world.is_root()) print(summary.totals);
    if (!summary.is_stopped) {
      std::vector<std::string> not_found;
      const auto look = [&] { not_found = picked_but_not_found(); };
      uses_all_ranks() ? world.on_root(look) : look();
      if (uses_all_ranks()) not_found = world.broadcast(not_found);
      return MissingResults(world).skipped(summary.totals.skipped).not_found(not_found).exit_code();
    }
    if (world.is_root()) fmt::print("Stopped by a signal; repeat the same command to import the rest\n");
    return exit_code::resumable;
  }

 private:
  /// One shard cannot tell, because the others may hold the rest.
  [[nodiscard]] std::vector<std::string> picked_but_not_found() const {
    const std::optional<io::EventPick>& pick = job_.options.pick;
    if (!pick || job_.shard.count > 1) return {};
    const std::filesystem::path& output = job_.output.path;
    std::vector<io::EventId> found;
    for (const auto& file : uses_all_ranks() ? io::outputs_in(output, job_.inputs) : io::Paths{output}) {
      if (exists(file)) std::ranges::copy(pick->found_in(*io::open_event_file(file)), std::back_inserter(found));
    }
    return pick->missing_from(found);
  }

  void print(const io::ImportTotals& totals) const {
    const std::string output = job_.output.path.string();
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

  io::Paths arguments_;
  ImportJob job_;
  std::vector<std::string> rules_;
  std::vector<std::string> picked_;
};

}  // namespace

std::unique_ptr<Command> make_import() { return std::make_unique<Import>(); }

}  // namespace fedreco::app
