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

/// Puts the lines of the file in the place of each @FILE, and the files by name in that of each folder.
/// Throws InputError if one of them gives none.
Paths expand_inputs(const Paths& arguments, FolderContent content, const Warn& warn);

/// One of several jobs that share a list of inputs.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// "K/N", with K from 0. Throws InputError.
  static Shard parse(std::string_view text);
  /// Consecutive files, so that the shards' outputs in turn have the order of the list.
  [[nodiscard]] Paths of(const Paths& all) const;
};

/// Whether -o asks for an output for each input: it ends with a slash.
inline bool names_folder(const std::filesystem::path& output) { return !output.empty() && !output.has_filename(); }

/// For each input, its name in the folder with the ending .h5. Throws InputError if two would be the same.
Paths outputs_in(const std::filesystem::path& folder, const Paths& inputs);

/// With its parents. Throws InputError.
void make_folder(const std::filesystem::path& folder);

}  // namespace fedreco::io
