#include "ledger/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/file/file_identity.hpp"
#include "io/store/format.hpp"
#include "ledger/import_account.hpp"
#include "ledger/output_account.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using State = InputAccount::State;

std::optional<io::Format> format_if_readable(const fs::path& path) {
  try {
    return io::format_of(io::h5::File::open(path));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

io::FolderListing list_outputs(const fs::path& folder, Stage stage) {
  return io::list_folder(folder, io::FolderContent::hdf5_files, [&](const fs::path& below) {
    return CampaignFolder::stage_of(below).value_or(stage) != stage;
  });
}

class Reader {
 public:
  explicit Reader(Stage stage) : stage_(stage), membership_(stage) {}

  void add_file(const fs::path& path) { add(path, membership_.find(path)); }

  void add_folder(const fs::path& folder) {
    const io::FolderListing listing = list_outputs(folder, stage_);
    std::map<fs::path, std::optional<Member>> outputs;
    for (const fs::path& below : listing.folders) outputs.merge(as_optional(membership_.within(below)));
    for (const fs::path& file : listing.files) {
      const io::Format own = stage_ == Stage::run ? io::output_format : io::raw_format;
      if (!outputs.contains(file) && format_if_readable(file).value_or(own) == own)
        outputs[file] = membership_.find(file);
    }
    for (fs::path parts : stage_ == Stage::run ? listing.checkpoints : io::Paths())
      outputs.try_emplace(parts.replace_extension());
    if (outputs.empty()) throw InputError(folder, "this folder has no output of 'fedreco run', finished or not");
    for (const auto& [path, member] : outputs) {
      try {
        add(path, member);
      } catch (const InputError& error) {
        ledger_.outputs.push_back(
            {.path = path, .inputs = {{path, path, io::key_of(path), State::failed, error.what()}}});
      }
    }
  }

  Ledger close(bool with_fellows) {
    for (const Member& member : with_fellows ? Membership::fellows_of(members_) : std::vector<Member>())
      ledger_.fellows.push_back(account(member.path(), member));
    set_repeats_aside();
    add_lineage_of_jobs(with_fellows);
    for (const OutputAccount& output : ledger_.outputs) ledger_.lineage.add(output.lineage);
    ledger_.mixing = find_mixing(ledger_.outputs);
    return std::move(ledger_);
  }

 private:
  static std::map<fs::path, std::optional<Member>> as_optional(const std::map<fs::path, Member>& members) {
    return {members.begin(), members.end()};
  }

  OutputAccount account(const fs::path& path, const std::optional<Member>& member) {
    std::string stamp = io::stamp_of(path);
    OutputAccount output = (stage_ == Stage::run ? account_for_output : account_for_raw_file)(path, member);
    output.stamp = std::move(stamp);
    // A campaign has many outputs and few recipes.
    if (output.recipe) output.recipe = recipes_.try_emplace(*output.recipe, output.recipe).first->second;
    return output;
  }

  void add(const fs::path& path, const std::optional<Member>& member) {
    ledger_.outputs.push_back(account(path, member));
    if (member) members_.insert(*member);
  }

  /// What a folder's jobs have missed does not concern those who ask for the state of some of its outputs alone.
  void add_lineage_of_jobs(bool with_fellows) {
    std::map<fs::path, std::pair<const CampaignFolder*, std::size_t>> campaigns;
    for (const Member& member : members_) {
      auto& [campaign, count] = campaigns[member.folder->path()];
      campaign = member.folder;
      ++count;
    }
    for (const auto& [path, item] : campaigns) {
      const auto& [campaign, count] = item;
      const bool is_whole = count == campaign->members().size();
      if (!is_whole && !with_fellows) continue;
      for (const auto& config : campaign->jobs()) ledger_.lineage.add(config->lineage);
    }
  }

  /// Of two outputs with the same events, a campaign's own one counts, or else the one of fewer inputs.
  void set_repeats_aside() {
    std::vector<OutputAccount>& outputs = ledger_.outputs;
    std::vector<std::size_t> order(outputs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t i) { return std::pair(!outputs[i].is_member, outputs[i].inputs.size()); });
    std::multimap<std::string, const InputAccount*> counted;  // By identity.
    std::map<std::string, const InputAccount*> awaited;       // By key: the inputs of members that are not finished.
    const auto find_same = [&](const InputAccount& input, bool is_member) -> const InputAccount* {
      if (!is_member && input.done > 0 && awaited.contains(input.key)) return awaited[input.key];
      const auto [first, end] = counted.equal_range(input.identity);
      const auto same = std::find_if(first, end, [&](const auto& other) { return share_events(input, *other.second); });
      return same == end ? nullptr : same->second;
    };
    std::vector<bool> repeats(outputs.size());
    for (const std::size_t i : order) {
      const OutputAccount& output = outputs[i];
      for (auto input = output.inputs.begin(); input != output.inputs.end() && !repeats[i]; ++input) {
        const InputAccount* same = find_same(*input, output.is_member);
        if (same == nullptr) continue;
        repeats[i] = true;
        ledger_.repeats.push_back(fmt::format("{} holds events of {} that belong to {}", output.path.string(),
                                              input->path.string(), same->output.string()));
      }
      for (const InputAccount& input : repeats[i] ? std::span<const InputAccount>() : output.inputs) {
        if (!input.identity.empty()) counted.emplace(input.identity, &input);
        if (output.is_member && !output.is_finished) awaited.emplace(input.key, &input);
      }
    }
    std::vector<OutputAccount> kept;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!repeats[i]) kept.push_back(std::move(outputs[i]));
    }
    outputs = std::move(kept);
  }

  /// For two accounts of one input.
  static bool share_events(const InputAccount& one, const InputAccount& other) {
    const bool is_same_file = !one.sections.is_known() || !other.sections.is_known() || one.sections == other.sections;
    const bool have_events = one.done + one.given_up > 0 && other.done + other.given_up > 0;
    return is_same_file && have_events && (one.begun.may_overlap(other.begun) || one.begun == other.begun);
  }

  Stage stage_;
  Membership membership_;
  std::set<Member> members_;
  std::map<Recipe, std::shared_ptr<const Recipe>> recipes_;
  Ledger ledger_;
};

}  // namespace

std::vector<InputAccount> Ledger::inputs() const {
  std::set<std::string> done;
  for (const OutputAccount& output : outputs) {
    for (const InputAccount& input : output.inputs) {
      if (input.state == State::done && !input.key.empty()) done.insert(input.key);
    }
  }
  std::vector<InputAccount> all;
  std::set<std::string> listed;
  for (const OutputAccount& output : outputs) {
    for (const InputAccount& input : output.inputs) {
      const bool is_made_up_for = output.is_finished && input.state != State::done && done.contains(input.key);
      if (!is_made_up_for) all.push_back(input);
      listed.insert(input.key);
    }
  }
  for (const auto& [key, file] : lineage.missing()) {
    if (file.was_asked_for() && !listed.contains(key)) all.push_back(InputAccount::of(key, file));
  }
  return all;
}

Ledger::Lumis Ledger::lumis() const {
  Lumis lumis;
  std::set<io::RunLumi> begun;
  std::set<io::RunLumi> unfinished;
  const auto hold_back = [&](const fs::path& file, const io::Sections& sections) {
    if (!sections.is_known()) lumis.unknown.push_back(file);
    unfinished.insert(sections.list().begin(), sections.list().end());
  };
  // What the mask of one output left out of an input, another output may have.
  const std::vector<InputAccount> all = inputs();
  std::map<std::string, std::vector<const InputAccount*>> accounts;
  for (const InputAccount& input : all) {
    if (!input.identity.empty()) accounts[input.key + input.identity].push_back(&input);
  }
  for (const InputAccount& input : all) {
    begun.insert(input.begun.list().begin(), input.begun.list().end());
    io::Sections open = input.unfinished.is_known() ? io::Sections() : input.unfinished;
    for (const io::RunLumi at : input.unfinished.list()) {
      const auto has_it_whole = [&](const InputAccount* other) {
        return other->begun.may_hold(at) && !other->unfinished.may_hold(at);
      };
      if (std::ranges::none_of(accounts[input.key + input.identity], has_it_whole)) open.add(at);
    }
    hold_back(input.path, open);
  }
  io::Lineage beyond = lineage;
  for (const OutputAccount& fellow : fellows) {
    for (const InputAccount& input : fellow.inputs) beyond.add_missing(input.key, input.as_missing());
  }
  for (const auto& [key, file] : beyond.missing()) hold_back(file.path, file.sections);

  for (const io::RunLumi at : begun) {
    if (!unfinished.contains(at)) lumis.whole.add(at);
  }
  lumis.incomplete = begun.size() - lumis.whole.list().size();
  std::ranges::sort(lumis.unknown);
  lumis.unknown.erase(std::ranges::unique(lumis.unknown).begin(), lumis.unknown.end());
  return lumis;
}

std::optional<std::string> Ledger::duplicates() const {
  std::vector<io::FileSections> files;
  for (const OutputAccount& output : outputs) files.push_back({output.path, output.ranges});
  return io::find_duplicates(files).warning(files);
}

bool Ledger::involves(const fs::path& file) const {
  const std::string key = io::key_of(file);
  const auto names_it = [&](const OutputAccount& output) {
    const auto is_it = [&](const fs::path& path) {
      return path.filename() == file.filename() && io::key_of(path) == key;
    };
    return is_it(output.path) || std::ranges::any_of(output.inputs, [&](const InputAccount& input) {
             return input.key == key || is_it(input.path);
           });
  };
  return lineage.has_source(key) || lineage.missing().contains(key) || std::ranges::any_of(outputs, names_it) ||
         std::ranges::any_of(fellows, names_it);
}

Stage stage_of(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    const bool is_raw = format_if_readable(path) == io::raw_format || Membership(Stage::import).find(path);
    return is_raw ? Stage::import : Stage::run;
  }
  if (const auto stage = CampaignFolder::stage_of(path)) return *stage;
  if (!Membership(Stage::run).within(path).empty()) return Stage::run;
  const io::FolderListing listing =
      io::list_folder(path, io::FolderContent::hdf5_files, [](const fs::path&) { return false; });
  const auto has_stage = [&](Stage stage, const io::Format& format) {
    return std::ranges::any_of(listing.folders,
                               [&](const fs::path& below) { return CampaignFolder::stage_of(below) == stage; }) ||
           std::ranges::any_of(listing.files, [&](const fs::path& file) { return format_if_readable(file) == format; });
  };
  const bool has_outputs = !listing.checkpoints.empty() || has_stage(Stage::run, io::output_format);
  const bool is_import =
      !has_outputs && (has_stage(Stage::import, io::raw_format) || !Membership(Stage::import).within(path).empty());
  return is_import ? Stage::import : Stage::run;
}

Ledger read_ledger(Stage stage, const io::Paths& paths, bool with_fellows) {
  Reader reader(stage);
  for (const fs::path& path : paths) {
    fs::path named = path.has_filename() ? path : path.parent_path();
    if (named.extension() == ".parts") {
      reader.add_file(named.replace_extension());
    } else if (std::error_code ignored; fs::is_directory(path, ignored)) {
      reader.add_folder(path);
    } else {
      reader.add_file(path);
    }
  }
  return reader.close(with_fellows);
}

}  // namespace fedreco
