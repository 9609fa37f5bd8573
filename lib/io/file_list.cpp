#include "io/file_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "io/input_file.hpp"

namespace fedreco::io {
namespace {

namespace fs = std::filesystem;

Paths read_list(const fs::path& list) {
  const std::vector<std::byte> bytes = read_table_file(list);
  std::string_view text = as_text(bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(list, "this is not a list of file names in UTF-8 text, one a line");
  }
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  Paths paths;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find(line_end), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(0, end), " \t\r\n");
    text.remove_prefix(end);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.size() >= PATH_MAX) throw InputError(list, fmt::format("line {} is too long for a file name", number));
    if (paths.size() == input_files_limit) {
      throw InputError(list, fmt::format("it names more than the limit of {} files", input_files_limit));
    }
    paths.emplace_back(line);
  }
  if (paths.empty()) throw InputError(list, "this list names no file");
  return paths;
}

bool is_meant(const fs::path& name, FolderContent content) {
  constexpr std::array<std::string_view, 8> not_data{".h5", ".jsn", ".json", ".txt", ".md", ".log", ".ini", ".tmp"};
  if (name.native().starts_with('.')) return false;
  const std::string ending = lower_case(name.extension().native());
  return content == FolderContent::hdf5_files ? ending == ".h5" : std::ranges::count(not_data, ending) == 0;
}

Paths read_folder(const fs::path& folder, FolderContent content) {
  std::error_code error;
  std::error_code ignored;
  Paths paths;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator(); file.increment(error)) {
    if (is_meant(file->path().filename(), content) && !file->is_directory(ignored)) paths.push_back(file->path());
  }
  if (error) throw InputError(folder, "cannot read this folder: " + error.message());
  if (paths.empty()) {
    throw InputError(folder, content == FolderContent::hdf5_files ? "this folder has no .h5 file"
                                                                  : "this folder has no file to import");
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

Paths expand_inputs(const Paths& arguments, FolderContent content) {
  std::error_code ignored;
  Paths inputs;
  for (const fs::path& argument : arguments) {
    // A file whose own name starts with @ is still that file.
    const bool is_list = argument.native().starts_with('@') && !fs::exists(argument, ignored);
    for (const fs::path& path : is_list ? read_list(argument.native().substr(1)) : Paths{argument}) {
      std::ranges::move(fs::is_directory(path, ignored) ? read_folder(path, content) : Paths{path},
                        std::back_inserter(inputs));
      if (inputs.size() > input_files_limit) {
        throw InputError(fmt::format("there are more than the limit of {} input files", input_files_limit));
      }
    }
  }
  return inputs;
}

Shard Shard::parse(std::string_view text) {
  const auto parts = split(text, "/");
  const auto index = parse_number<std::uint32_t>(parts.front());
  const auto count = parse_number<std::uint32_t>(parts.back());
  if (parts.size() != 2 || !index || !count || *index >= *count) {
    throw InputError(fmt::format("--shard '{}': write K/N, with K from 0 to N - 1", text));
  }
  return {*index, *count};
}

Paths Shard::of(const Paths& all) const {
  const auto start = [&](std::size_t shard) {
    return all.begin() + static_cast<std::ptrdiff_t>((shard * all.size() + count - 1) / count);
  };
  return {start(index), start(index + 1)};
}

Paths outputs_in(const fs::path& folder, const Paths& inputs) {
  std::map<fs::path, const fs::path*> taken;
  Paths outputs;
  for (const fs::path& input : inputs) {
    const fs::path& output = outputs.emplace_back(folder / input.filename().replace_extension(".h5"));
    if (const auto [first, is_new] = taken.emplace(output, &input); !is_new) {
      throw InputError(output, fmt::format("it would be the output of both {} and {}: give them different names",
                                           first->second->string(), input.string()));
    }
  }
  return outputs;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  std::error_code ignored;
  fs::create_directories(folder, error);
  if (!fs::is_directory(folder, ignored)) throw InputError(folder, "cannot make this folder: " + error.message());
}

}  // namespace fedreco::io
