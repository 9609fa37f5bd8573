#pragma once

// The one account of a campaign, from which `status` reports and `merge` decides. Every event of every input is in
// exactly one state: done, pending, failed or left out.

#include "ledger/campaign_folder.hpp"
#include "ledger/compatibility.hpp"

namespace fedreco {

struct Ledger {
  /// In the order in which they were named, and a folder's by name.
  std::vector<OutputStatus> outputs;
  /// Where files of a campaign's folder were named: its other outputs.
  std::vector<OutputStatus> other_outputs;
  /// Of the outputs, and of the jobs of their folders.
  io::Lineage lineage;
  /// Why some files are not among the outputs: they hold events of another again, as a merged file does.
  std::vector<std::string> overlaps;
  Compatibility compatibility;

  /// Those of the outputs, then the files that were lost on the way to them. One that an output lacks and another has
  /// is there once, as done.
  [[nodiscard]] std::vector<InputStatus> inputs() const;

  struct Lumis {
    io::Sections whole;
    std::size_t incomplete = 0;  ///< Sections of which only some events are done.
    io::Paths unknown;           ///< The files that are not done, and whose sections nobody knows.
  };
  /// As if the unknown files had none of the other files' sections.
  [[nodiscard]] Lumis lumis() const;

  /// Names two events with the same id, if the finished outputs have any.
  [[nodiscard]] std::optional<std::string> duplicates() const;
  /// Whether the file is one of those accounted for, or went into one.
  [[nodiscard]] bool involves(const std::filesystem::path& file) const;
};

/// Whether that is a raw file or a folder of them, or else an output of `run` or a folder of those.
Stage stage_of(const std::filesystem::path& path);

/// For outputs of that stage, finished or not, and folders of them. It writes nothing, and may be used while jobs run.
/// Throws InputError.
Ledger read_ledger(Stage stage, const io::Paths& paths, bool with_other_outputs);

}  // namespace fedreco
