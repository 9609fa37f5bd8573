#pragma once

#include <memory>

#include "command_line.hpp"
#include "io/store/lineage.hpp"
#include "mpi/world.hpp"

namespace fedreco::app {

class Command {
 public:
  /// The examples leave out the program's name.
  Command(std::string name, std::string summary, std::vector<std::string> examples)
      : name_(std::move(name)), summary_(std::move(summary)), examples_(std::move(examples)) {}
  virtual ~Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] const std::vector<std::string>& examples() const { return examples_; }

  virtual void declare(Arguments& arguments) = 0;
  /// Returns the exit code. Under a launcher only the root rank calls it, unless the command uses all ranks.
  virtual int execute(const World& world) = 0;
  [[nodiscard]] virtual bool uses_all_ranks() const { return false; }

 private:
  std::string name_;
  std::string summary_;
  std::vector<std::string> examples_;
};

std::unique_ptr<Command> make_simulate();
std::unique_ptr<Command> make_import();
std::unique_ptr<Command> make_export();
std::unique_ptr<Command> make_conditions();
std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_status();
std::unique_ptr<Command> make_merge();
std::unique_ptr<Command> make_inspect();
std::unique_ptr<Command> make_compare();
std::unique_ptr<Command> make_report();
std::unique_ptr<Command> make_bench();

/// Fills in the arguments of the chosen command, and returns that command. For --help or --version it prints the text,
/// unless `quiet`, and returns null. Throws InputError for bad usage.
Command* parse_command_line(std::span<char*> words, std::span<const std::unique_ptr<Command>> commands,
                            const std::string& version, bool quiet);

void warn(const std::string& message);
/// For a warning that every rank finds. Only the root rank prints it.
inline io::Warn warning_once(const World& world) {
  return world.is_root() ? io::Warn(warn) : [](const std::string& /*message*/) {};
}

/// Warns about the results that a finished command could not deliver, and gives the command's exit code.
class MissingResults {
 public:
  explicit MissingResults(const World& world) : warn_(warning_once(world)) {}

  MissingResults& skipped(const std::vector<std::string>& causes);
  MissingResults& not_imported(const std::vector<io::MissingFile>& files);
  MissingResults& not_found(const std::vector<std::string>& picked);
  MissingResults& given_up(std::size_t events, const std::string& configuration);
  [[nodiscard]] int exit_code() const { return has_any_ ? exit_code::incomplete : exit_code::done; }

 private:
  MissingResults& say(bool applies, const std::string& message);

  io::Warn warn_;
  bool has_any_ = false;
};

/// The subfolders to skip when looking for inputs: the output folder itself, and the results of other campaigns.
io::FolderFilter folders_without_inputs(const std::filesystem::path& output);

/// Throws InputError if a file of metrics or of lumi sections could overwrite results.
void check_side_output(const std::filesystem::path& path);

}  // namespace fedreco::app
