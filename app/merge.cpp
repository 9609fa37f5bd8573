#include "campaign/merge.hpp"

#include <fmt/format.h>

#include "campaign/campaign_folder.hpp"
#include "command.hpp"
#include "core/input_error.hpp"

namespace fedreco::app {
namespace {

void expect_finished(const std::filesystem::path& path) {
  const campaign::CampaignFolder folder(path);
  std::size_t pending = 0;
  std::size_t failed = 0;
  for (const auto& output : folder.known_outputs()) {
    if (!std::filesystem::exists(output)) ++(folder.failure(output).empty() ? pending : failed);
  }
  if (pending > 0) {
    throw InputError(path, fmt::format("{} of its outputs are not finished, and 'fedreco status' lists them. Finish "
                                       "them, or name the files to join",
                                       pending));
  }
  if (failed > 0) warn(fmt::format("{} inputs of {} have failed; 'fedreco status' lists them", failed, path.string()));
}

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
      if (std::filesystem::is_directory(input)) expect_finished(input);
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
