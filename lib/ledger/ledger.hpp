#pragma once

// The state of a campaign, which both `status` and `merge` use. Every event of every input is in exactly one state:
// done, pending, failed or left out.

#include "ledger/campaign_folder.hpp"
#include "ledger/compatibility.hpp"

namespace fedreco {

struct Ledger {
  /// In the order in which the user named them. The outputs of a folder are sorted by name.
  std::vector<OutputStatus> outputs;
  /// If the user named only some outputs of a campaign folder, these are the rest.
  std::vector<OutputStatus> other_outputs;
  /// The lineage of the outputs, and of the jobs in their folders.
  io::Lineage lineage;
  /// One message for each file that is not counted because it repeats events of another output, as a merged file does.
  std::vector<std::string> overlaps;
  Compatibility compatibility;

  /// The inputs of the outputs, followed by the files that an earlier stage could not deliver. An input that one output
  /// lacks and another has is listed once, as done.
  [[nodiscard]] std::vector<InputStatus> inputs() const;

  struct Lumis {
    io::Sections whole;
    std::size_t incomplete = 0;  ///< The number of lumi sections in which only some events are done.
    io::Paths unknown;           ///< The files that are not done, and whose lumi sections are unknown.
  };
  /// It assumes that the `unknown` files share no lumi section with the other files.
  [[nodiscard]] Lumis lumis() const;

  /// Names two events with the same id, if the finished outputs have any.
  [[nodiscard]] std::optional<std::string> duplicates() const;
  /// Whether the file is one of the outputs, or an input of one at any stage.
  [[nodiscard]] bool involves(const std::filesystem::path& file) const;
};

/// Stage::import for a raw file or a folder of raw files, and Stage::run for an output of `run` or a folder of outputs.
Stage stage_of(const std::filesystem::path& path);

/// `paths` are outputs of that stage, finished or not, and folders of them. It writes nothing, and may be used while
/// jobs run. Throws InputError.
Ledger read_ledger(Stage stage, const io::Paths& paths, bool with_other_outputs);

}  // namespace fedreco
