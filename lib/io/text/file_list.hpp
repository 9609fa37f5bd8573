#pragma once

// The inputs and outputs of a command over many files.

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

namespace fedreco::io {

using Warn = std::function<void(const std::string&)>;
using Paths = std::vector<std::filesystem::path>;

inline constexpr std::size_t input_files_limit = 1'000'000;

/// Which files of a folder are meant.
enum class FolderContent : std::uint8_t { hdf5_files, daq_files };

/// All that lies in a folder and its subfolders, by name. Hidden files and folders are left out.
struct FolderListing {
  Paths files;
  Paths folders;      ///< The folder itself comes first.
  Paths checkpoints;  ///< The folders OUTPUT.parts, which are not entered.
};

using FolderFilter = std::function<bool(const std::filesystem::path&)>;

/// It does not enter the subfolders for which `is_skipped` holds. Throws InputError.
FolderListing list_folder(const std::filesystem::path& folder, FolderContent content, const FolderFilter& is_skipped);

/// What the arguments of a command stand for.
struct Inputs {
  Paths files;
  Paths names;    ///< For each file: its path below the folder that was named, or else its own name.
  Paths folders;  ///< Those that were named, and their subfolders.
  Paths lists;
};

/// Puts the lines of the file in the place of each @FILE. Folders stay among the files. Throws InputError.
Inputs expand_lists(const Paths& arguments, const Warn& warn);
/// Also puts the files in the place of each folder. Throws InputError if a list or a folder gives none.
Inputs expand_inputs(const Paths& arguments, FolderContent content, const FolderFilter& is_skipped, const Warn& warn);

/// One of several jobs that share a list of inputs.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// "K/N", with K from 0. Throws InputError.
  static Shard parse(std::string_view text);
  /// Consecutive files, so that the shards' outputs in turn have the order of the list.
  [[nodiscard]] Paths of(const Paths& all) const;
  /// The other shards' files.
  [[nodiscard]] Paths rest_of(const Paths& all) const;

 private:
  [[nodiscard]] Paths::const_iterator start_of(std::size_t shard, const Paths& all) const;
};

/// Whether -o asks for an output for each input: it ends with a slash.
inline bool names_folder(const std::filesystem::path& output) { return !output.empty() && !output.has_filename(); }

/// For each input, its name in the folder, with its subfolders and the ending .h5. Throws InputError if two would be
/// the same.
Paths outputs_in(const std::filesystem::path& folder, const Inputs& inputs);

/// With its parents. Throws InputError.
void make_folder(const std::filesystem::path& folder);

}  // namespace fedreco::io
