#include "io/text/file_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "core/input_error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "io/file/file_identity.hpp"
#include "io/text/text_lines.hpp"

namespace fedreco::io {
namespace {

namespace fs = std::filesystem;

bool exists_as_it_stands(std::string_view name) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(name, ignored));
}

/// CMSSW writes a local file as file:NAME.
std::string_view local_name(std::string_view name) {
  constexpr std::string_view prefix = "file:";
  return name.starts_with(prefix) && !exists_as_it_stands(name) ? name.substr(prefix.size()) : name;
}

bool is_there(std::string_view name) { return exists_as_it_stands(local_name(name)); }

void refuse_remote(std::string_view name) {
  if (is_there(name) || name.starts_with("file:")) return;
  const bool is_url = name.find("://") != std::string_view::npos;
  if (!is_url && !name.starts_with("/store/")) return;
  throw InputError(name,
                   fmt::format("this is {}, and fedreco reads local files only; copy it here first, as with xrdcp",
                               is_url ? "a URL" : "a logical file name of CMS's"));
}

/// A file name may hold any character. So a line is cut only if the whole line names no file and all its fields do.
Fields names_in(std::string_view line) {
  if (is_there(line)) return {line};
  const std::string_view uncommented = line.substr(0, std::min(line.find(" #"), line.find("\t#")));
  for (const std::string_view separators : {"", ",;|\t", ",;|\t "}) {
    Fields names = split_fields(trim(uncommented, " \t,;|"), separators);
    std::erase(names, "");
    if (std::ranges::all_of(names, is_there)) return names;
  }
  return {line};
}

/// A misspelt name must not pass for a title. So a single word counts as a name, unless it is a usual column heading.
bool may_name_a_file(std::string_view line) {
  constexpr std::array<std::string_view, 7> headings{"file", "files", "filename", "path", "paths", "name", "input"};
  const std::string words = lower_case(trim(line, " \t,;|\"'"));
  if (contains(words, '/') || fs::path(words).extension().native().size() > 1) return true;
  return !words.ends_with(':') && !contains(words, ' ') && !contains(headings, words);
}

Paths read_list(const fs::path& list, const Warn& warn) {
  const std::vector<std::byte> bytes = read_table_file(list);
  TextLines lines(list, as_text(bytes));
  const auto say = [&](const std::string& text) {
    warn(fmt::format("{}: line {}: {}", list.string(), lines.number(), text));
  };
  const auto names_on = [&](std::string_view line) {
    if (line.size() >= PATH_MAX) lines.fail("it is too long for a file name");
    return line.empty() || line.starts_with('#') ? Fields{} : names_in(line);
  };
  lines.skip_title([&](std::string_view line) {
    const Fields names = names_on(trim(line));
    if (names.empty()) return false;
    if (is_there(names[0]) || may_name_a_file(names[0])) return true;
    say(fmt::format("{:?} names no file, and is taken as a title", names[0]));
    return false;
  });
  Paths paths;
  bool lacks_a_file = false;
  while (const auto line = lines.next()) {
    const Fields names = names_on(trim(*line));
    if (names.size() == 1 && !is_there(names[0])) {
      naming(fmt::format("{}: line {}", list.string(), lines.number()), [&] { refuse_remote(names[0]); });
      if (!std::exchange(lacks_a_file, true)) say(fmt::format("there is no file {:?}", names[0]));
    }
    paths.insert(paths.end(), names.begin(), names.end());
    if (paths.size() > input_files_limit)
      lines.fail(fmt::format("it is past the limit of {} files", input_files_limit));
  }
  if (paths.empty()) throw InputError(list, "this list names no file");
  return paths;
}

bool is_input(const fs::path& name, FolderContent content) {
  constexpr std::array<std::string_view, 8> not_data{".h5", ".jsn", ".json", ".txt", ".md", ".log", ".ini", ".tmp"};
  const std::string ending = lower_case(name.extension().native());
  if (content == FolderContent::event_files) return ending == ".h5" || ending == ".raw";
  return content == FolderContent::hdf5_files ? ending == ".h5" : std::ranges::count(not_data, ending) == 0;
}

void check_count(const Paths& files) {
  if (files.size() > input_files_limit)
    throw InputError(fmt::format("there are more than the limit of {} input files", input_files_limit));
}

}  // namespace

FolderListing list_folder(const fs::path& folder, FolderContent content, const FolderFilter& is_skipped) {
  FolderListing found;
  std::set<fs::path> seen;  // Links can form a loop, or show a folder twice.
  Paths links;              // Links are followed last, so that a folder is listed under its real name.
  for (Paths left{folder}; !left.empty() || !links.empty();) {
    if (left.empty()) {
      std::ranges::sort(links, std::greater());
      left = std::exchange(links, {});
    }
    const fs::path next = std::move(left.back());
    left.pop_back();
    if (!seen.insert(location_of(next)).second) continue;
    found.folders.push_back(next);
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator file(next, error); !error && file != fs::end(file); file.increment(error)) {
      const fs::path& path = file->path();
      if (path.filename().native().starts_with('.')) continue;
      if (!file->is_directory(ignored)) {
        if (is_input(path, content)) found.files.push_back(path);
      } else if (path.extension() == ".parts") {
        found.checkpoints.push_back(path);
      } else if (!is_skipped(path)) {
        (file->is_symlink(ignored) ? links : left).push_back(path);
      }
      check_count(found.files);
    }
    // A running job may have removed this subfolder since it was listed.
    const bool has_gone = next != folder && error == std::errc::no_such_file_or_directory;
    if (error && !has_gone) throw InputError(next, "cannot read this folder: " + error.message());
  }
  const auto is_hdf5 = [](const fs::path& path) { return is_input(path, FolderContent::hdf5_files); };
  if (content == FolderContent::event_files && std::ranges::any_of(found.files, is_hdf5))
    std::erase_if(found.files, std::not_fn(is_hdf5));
  for (Paths* paths : {&found.files, &found.folders, &found.checkpoints}) std::ranges::sort(*paths);
  return found;
}

Inputs expand_lists(const Paths& arguments, const Warn& warn) {
  std::error_code ignored;
  Inputs inputs;
  for (const fs::path& argument : arguments) {
    // A file whose own name starts with @ is still that file.
    const bool is_list = argument.native().starts_with('@') && !fs::exists(argument, ignored);
    if (is_list) inputs.lists.emplace_back(argument.native().substr(1));
    for (const fs::path& name : is_list ? read_list(inputs.lists.back(), warn) : Paths{argument}) {
      refuse_remote(name.native());
      inputs.names.push_back(inputs.files.emplace_back(local_name(name.native())).filename());
    }
    check_count(inputs.files);
  }
  return inputs;
}

Inputs expand_inputs(const Paths& arguments, FolderContent content, const FolderFilter& is_skipped, const Warn& warn) {
  const Inputs named = expand_lists(arguments, warn);
  Inputs inputs;
  inputs.lists = named.lists;
  for (const fs::path& path : named.files) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      inputs.files.push_back(path);
      inputs.names.push_back(path.filename());
      continue;
    }
    const FolderListing listing = list_folder(path, content, is_skipped);
    if (listing.files.empty()) {
      throw InputError(path, content == FolderContent::daq_files    ? "this folder has no file to import"
                             : content == FolderContent::hdf5_files ? "this folder has no .h5 file"
                                                                    : "this folder has no .h5 file and no .raw file");
    }
    for (const fs::path& file : listing.files) {
      inputs.files.push_back(file);
      inputs.names.push_back(file.lexically_relative(path));
    }
    std::ranges::copy(listing.folders, std::back_inserter(inputs.folders));
    check_count(inputs.files);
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

Paths::const_iterator Shard::start_of(std::size_t shard, const Paths& all) const {
  return all.begin() + static_cast<std::ptrdiff_t>((shard * all.size() + count - 1) / count);
}

Paths Shard::of(const Paths& all) const { return {start_of(index, all), start_of(index + 1, all)}; }

Paths Shard::rest_of(const Paths& all) const {
  Paths rest(all.begin(), start_of(index, all));
  rest.insert(rest.end(), start_of(index + 1, all), all.end());
  return rest;
}

Paths outputs_in(const fs::path& folder, const Inputs& inputs) {
  std::map<fs::path, const fs::path*> taken;
  Paths outputs;
  for (const fs::path& input : inputs.files) {
    fs::path name = inputs.names[outputs.size()];
    const fs::path& output = outputs.emplace_back(folder / name.replace_extension(".h5"));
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
