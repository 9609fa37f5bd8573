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
    arguments.required_file("input", input_, "The raw file");
    arguments.choice("--format", {"frd", "pixeltrack"}, format_, "The format to write");
    arguments.require_last();
    arguments.output(output_, "The FRD file or the folder to write");
    arguments.file("-c,--conditions", conditions_, "The conditions to write into the folder");
  }

  int execute(const World& /*world*/) override {
    if (conditions_) io::expect_no_input_among({&output_.path, 1}, {&*conditions_, 1});
    const std::size_t events =
        format_ == "frd" ? export_frd(input_, output_, warn) : export_pixeltrack(input_, conditions_, output_, warn);
    fmt::print("Exported {} events to {}\n", events, output_.path.string());
    return exit_code::done;
  }

 private:
  std::filesystem::path input_;
  std::optional<std::string> format_;
  io::Destination output_;
  std::optional<std::filesystem::path> conditions_;
};

}  // namespace

std::unique_ptr<Command> make_export() { return std::make_unique<Export>(); }

}  // namespace fedreco::app
