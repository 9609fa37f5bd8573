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

/// Which of a folder's files are inputs.
enum class FolderContent : std::uint8_t {
  hdf5_files,
  daq_files,
  /// The HDF5 files, or, if there is none, the FRD files. A folder with both usually holds the same events twice.
  event_files,
};

/// The contents of a folder and its subfolders, sorted by name. Hidden files and folders are left out.
struct FolderListing {
  Paths files;
  Paths folders;      ///< The folder itself comes first.
  Paths checkpoints;  ///< The folders OUTPUT.parts, which are not entered.
};

using FolderFilter = std::function<bool(const std::filesystem::path&)>;

/// Does not enter a subfolder for which `is_skipped` returns true. Throws InputError.
FolderListing list_folder(const std::filesystem::path& folder, FolderContent content, const FolderFilter& is_skipped);

/// What the arguments of a command stand for.
struct Inputs {
  Paths files;
  Paths names;    ///< For each file: its path below the folder that was named, or else its own name.
  Paths folders;  ///< The folders among the arguments, and their subfolders.
  Paths lists;
};

/// Replaces each argument @FILE by the names that FILE lists. Folders are not expanded. Throws InputError.
Inputs expand_lists(const Paths& arguments, const Warn& warn);
/// Expands the lists, and replaces each folder by its files. Throws InputError if a list or a folder has no file.
Inputs expand_inputs(const Paths& arguments, FolderContent content, const FolderFilter& is_skipped, const Warn& warn);

/// One of several jobs that share a list of inputs.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// Reads "K/N", where K counts from 0. Throws InputError.
  static Shard parse(std::string_view text);
  /// This shard's files. They are consecutive, so joining the shards' outputs keeps the order of the list.
  [[nodiscard]] Paths of(const Paths& all) const;
  /// The other shards' files.
  [[nodiscard]] Paths rest_of(const Paths& all) const;

 private:
  [[nodiscard]] Paths::const_iterator start_of(std::size_t shard, const Paths& all) const;
};

/// An -o that ends with a slash asks for one output per input.
inline bool names_folder(const std::filesystem::path& output) { return !output.empty() && !output.has_filename(); }

/// Names the output of each input: a/b.raw gives FOLDER/a/b.h5. Throws InputError if two outputs would have one name.
Paths outputs_in(const std::filesystem::path& folder, const Inputs& inputs);

/// Creates the folder and its parents. Throws InputError.
void make_folder(const std::filesystem::path& folder);

}  // namespace fedreco::io
