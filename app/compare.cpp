#include "commands/compare.hpp"

#include <fmt/format.h>

#include "command.hpp"

namespace fedreco::app {
namespace {

class Compare : public Command {
 public:
  Compare()
      : Command("compare",
                "Show where two files differ. The exit code is 0 if they hold the same results, and 1 if not",
                {"compare cpu.h5 gpu.h5 --tolerance 1e-4"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_file("first", first_, "A raw, conditions or output file");
    arguments.required_file("second", second_, "Another file of the same kind");
    arguments.real("--tolerance", {0, 1e9}, tolerance_,
                   "The allowed relative difference between floats. For values below 1 it is an absolute difference");
  }

  int execute(const World& /*world*/) override {
    const std::vector<std::string> differences = io::compare_files(first_, second_, tolerance_);
    fmt::print("{} and {} {}\n", first_.string(), second_.string(),
               differences.empty() ? "hold the same data" : "differ");
    for (const std::string& line : differences) fmt::print("  {}\n", line);
    return differences.empty() ? exit_code::done : exit_code::failure;
  }

 private:
  std::filesystem::path first_;
  std::filesystem::path second_;
  double tolerance_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_compare() { return std::make_unique<Compare>(); }

}  // namespace fedreco::app
