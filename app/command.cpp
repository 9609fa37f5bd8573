#include "command.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "io/file/file_identity.hpp"
#include "ledger/campaign_folder.hpp"

namespace fedreco::app {

namespace fs = std::filesystem;

void warn(const std::string& message) { fmt::print(stderr, "fedreco: warning: {}\n", message); }

MissingResults& MissingResults::say(bool applies, const std::string& message) {
  if (applies) warn_(message);
  has_any_ = has_any_ || applies;
  return *this;
}

MissingResults& MissingResults::skipped(const std::vector<std::string>& causes) {
  return say(!causes.empty(),
             fmt::format("{} bad input files were skipped:\n  {}", causes.size(), fmt::join(causes, "\n  ")));
}

MissingResults& MissingResults::not_imported(const std::vector<io::MissingFile>& files) {
  std::vector<std::string> causes;
  for (const io::MissingFile& file : files)
    causes.push_back(file.error.empty() ? file.path.string() + " is not imported yet" : file.error);
  return say(!files.empty(), fmt::format("{} files are missing from the import ('fedreco status' lists them all): {}",
                                         files.size(), list_changes(causes)));
}

MissingResults& MissingResults::not_found(const std::vector<std::string>& picked) {
  return say(!picked.empty(),
             fmt::format("{} events of --pick are in none of the inputs: {}", picked.size(), list_changes(picked)));
}

MissingResults& MissingResults::given_up(std::size_t events, const std::string& configuration) {
  return say(events > 0, given_up_message(events, configuration));
}

io::FolderFilter folders_without_inputs(const fs::path& output) {
  return [output](const fs::path& folder) {
    std::error_code ignored;
    return fs::equivalent(folder, output, ignored) || CampaignFolder::stage_of(folder) == Stage::run;
  };
}

void check_side_output(const fs::path& path) {
  const bool is_hdf5 = fs::is_regular_file(path) && io::InputFile(path).starts_with("\x89HDF");
  if (is_hdf5 || lower_case(path.extension().native()) == ".h5" || is_among_records(path)) {
    throw InputError(path, "this name belongs to an HDF5 file or to a job's records: give the JSON file another name");
  }
}

}  // namespace fedreco::app
