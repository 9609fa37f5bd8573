#include "campaign/merge.hpp"

#include <fmt/format.h>

#include "campaign/campaign_folder.hpp"
#include "command.hpp"

namespace fedreco::app {
namespace {

class Merge : public Command {
 public:
  Merge() : Command("merge", "Join outputs of run into one", {"merge reco/ -o all.h5"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_files("inputs", inputs_, "Outputs, folders of them, or @FILE with a name on each line");
    arguments.output(output_, "The file to write");
    arguments.compression(deflate_level_);
  }

  int execute(const campaign::World& /*world*/) override {
    const io::Paths files = io::expand_inputs(inputs_, io::FolderContent::hdf5_files, warn);
    for (const auto& input : inputs_) {
      if (!std::filesystem::is_directory(input)) continue;
      const auto missing = std::ranges::count_if(campaign::CampaignFolder(input).known_outputs(),
                                                 [](const auto& output) { return !std::filesystem::exists(output); });
      if (missing > 0)
        warn(fmt::format("{} outputs of {} are not finished; 'fedreco status' lists them", missing, input.string()));
    }
    const std::size_t events = campaign::merge_outputs(files, output_, deflate_level_, warn);
    fmt::print("Merged {} events of {} files into {}\n", events, files.size(), output_.path.string());
    return exit_code::done;
  }

 private:
  io::Paths inputs_;
  io::Destination output_;
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_merge() { return std::make_unique<Merge>(); }

}  // namespace fedreco::app
