#include "commands/merge.hpp"

#include <fmt/format.h>

#include "command.hpp"

namespace fedreco::app {
namespace {

class Merge : public Command {
 public:
  Merge() : Command("merge", "Join outputs of 'fedreco run' into one file", {"merge reco/ -o all.h5"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_files(
        "inputs", arguments_,
        "Outputs of 'fedreco run', folders of outputs, or @LIST, a text file with one name per line");
    arguments.output(options_.output, "The file to write");
    arguments.flag("--partial", options_.partial,
                   "Join the finished outputs, even if some inputs are pending or have failed");
    arguments.compression(options_.deflate_level);
  }

  int execute(const World& world) override {
    const io::Inputs inputs = io::expand_lists(arguments_, warn);
    options_.output.check(inputs.lists);
    const MergeSummary summary = merge_outputs(inputs.files, options_, warn);
    fmt::print("Merged {} events from {} files into {}\n", summary.events, summary.files,
               options_.output.path.string());
    if (summary.inputs_missing > 0)
      fmt::print("It is partial: {} inputs are missing, and 'fedreco status' lists them\n", summary.inputs_missing);
    return MissingResults(world).given_up(summary.events_given_up, summary.configuration).exit_code();
  }

 private:
  io::Paths arguments_;
  MergeOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_merge() { return std::make_unique<Merge>(); }

}  // namespace fedreco::app
