#include <fmt/format.h>

#include "command.hpp"
#include "io/file/python_tool.hpp"
#include "io/store/format.hpp"

namespace fedreco::app {
namespace {

class Report : public Command {
 public:
  Report()
      : Command("report", "Make one HTML page with plots and tables of an output",
                {"report reco.h5 -o report.html --event 0", "report new.h5 --reference old.h5 -o changes.html"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_file("file", file_, "An output of 'fedreco run', or a folder of outputs");
    arguments.output(output_, "The HTML file to write");
    arguments.file("--reference", reference_, "Another output or folder to compare with, drawn in the same plots");
    arguments.text("--event", "N", event_, "Also draw one event. Give its index, counted from 0, or RUN:LUMI:EVENT");
  }

  int execute(const World& /*world*/) override {
    io::Paths inputs{file_};
    if (reference_) inputs.push_back(*reference_);
    output_.check(inputs);
    for (const auto& path : inputs) {
      if (std::filesystem::is_directory(path)) {
        output_.check(io::list_folder(path, io::FolderContent::hdf5_files, [](const auto&) { return false; }).files);
      } else {
        io::expect_format(io::h5::File::open(path), io::output_format);
      }
    }

    io::PythonTool tool(io::find_python("a report", {"h5py", "matplotlib"}), "fedreco._report",
                        {file_, reference_.value_or(""), event_.value_or("")});
    io::BinaryWriter page(output_);
    std::vector<std::byte> piece(1 << 16);
    while (const std::size_t count = tool.read(piece)) page.write(Bytes(piece).first(count));
    page.publish();
    fmt::print("Wrote {}\n", output_.path.string());
    return exit_code::done;
  }

 private:
  std::filesystem::path file_;
  io::Destination output_;
  std::optional<std::filesystem::path> reference_;
  std::optional<std::string> event_;
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<Report>(); }

}  // namespace fedreco::app
