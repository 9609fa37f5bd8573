#include "commands/export.hpp"

#include <fmt/format.h>

#include "command.hpp"

namespace fedreco::app {
namespace {

class Export : public Command {
 public:
  Export()
      : Command("export", "Turn a raw file into an FRD file, or into the data folder of pixeltrack-standalone",
                {"export raw.h5 --format frd -o run.raw"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_file("input", job_.input, "The raw file");
    arguments.choice("--format", {"frd", "pixeltrack"}, format_, "The format to write");
    arguments.require_last();
    arguments.output(job_.output, "The FRD file or the folder to write");
    arguments.file("-c,--conditions", job_.conditions, "The conditions to write into the folder");
    arguments.pick(picked_);
  }

  int execute(const World& world) override {
    job_.pick = io::EventPick::of_arguments(picked_);
    io::Paths side_files = io::EventPick::files_among(picked_);
    if (job_.conditions) side_files.push_back(*job_.conditions);
    io::expect_no_input_among({&job_.output.path, 1}, side_files);
    const ExportSummary summary = format_ == "frd" ? export_frd(job_, warn) : export_pixeltrack(job_, warn);
    fmt::print("Exported {} events to {}\n", summary.events, job_.output.path.string());
    return MissingResults(world).not_found(summary.not_found).exit_code();
  }

 private:
  ExportJob job_;
  std::optional<std::string> format_;
  std::vector<std::string> picked_;
};

}  // namespace

std::unique_ptr<Command> make_export() { return std::make_unique<Export>(); }

}  // namespace fedreco::app
