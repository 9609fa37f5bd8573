#include "ledger/campaign_folder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/file/checksums.hpp"
#include "io/file/file_identity.hpp"
#include "io/file/output_file.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t manifest_version = 2;
constexpr const char* records = ".fedreco";
constexpr std::array stage_names{"import", "run"};

const char* name_of(Stage stage) { return stage_names.at(static_cast<std::size_t>(stage)); }

/// The file name of a manifest shows its command, so the file need not be read for that.
const char* manifest_prefix(Stage stage) { return stage == Stage::import ? "imports-" : "inputs-"; }

std::string read_text(const fs::path& path) {
  const io::InputFile file(path);
  return std::string(io::as_text(file.read(0, file.size(), "its text")));
}

void write_record(const fs::path& path, std::string_view text) {
  io::make_folder(path.parent_path());
  // Where locks do not work across nodes, another shard may remove the temporary file as abandoned.
  constexpr int tries = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      io::write_text({path, true, true}, text);
      return;
    } catch (const std::runtime_error&) {
      if (attempt == tries) throw;
    }
  }
}

std::vector<std::pair<Stage, fs::path>> manifests_in(const fs::path& folder) {
  std::vector<std::pair<Stage, fs::path>> manifests;
  std::error_code error;
  if (!fs::is_directory(folder / records, error)) return manifests;
  for (fs::directory_iterator file(folder / records, error); !error && file != fs::end(file); file.increment(error)) {
    for (const Stage stage : {Stage::import, Stage::run}) {
      const fs::path& path = file->path();
      if (path.extension() == ".json" && path.filename().native().starts_with(manifest_prefix(stage)))
        manifests.emplace_back(stage, path);
    }
  }
  if (error) throw InputError(folder / records, "cannot read this folder: " + error.message());
  return manifests;
}

io::Json to_json(const JobManifest& manifest) {
  io::Json json{{"format", "fedreco-campaign"}, {"format_version", manifest_version}};
  if (manifest.stage == Stage::run) {
    json.update({{"results_version", manifest.settings.results_version},
                 {"configuration", manifest.settings.configuration},
                 {"lumi_mask", manifest.settings.filter.lumi_mask},
                 {"pick", manifest.settings.filter.pick},
                 {"has_max_events", manifest.has_max_events},
                 {"tables", io::Json::array()},
                 {"ledger", manifest.lineage.to_json()}});
    for (const TableRecord& table : manifest.settings.tables) json["tables"].push_back(table.to_json());
  }
  io::Json& files = json["files"] = io::Json::array();
  for (const JobManifest::File& file : manifest.files) {
    io::Json& item = files.emplace_back();
    io::put_path(item, "input", file.input);
    io::put_path(item, "output", file.name);
    if (!file.import_id.empty()) item["import_id"] = file.import_id;
  }
  return json;
}

JobManifest manifest_of(Stage stage, const io::Json& json, const fs::path& path) {
  JobManifest manifest{stage,
                       {},
                       {json.value("results_version", 0),
                        json.value("configuration", ""),
                        {},
                        {json.value("lumi_mask", ""), json.value("pick", "")}}};
  for (const io::Json& table : json.value("tables", io::Json::array()))
    manifest.settings.tables.push_back(naming(path, [&] { return TableRecord::of(table); }));
  manifest.has_max_events = json.value("has_max_events", false);
  if (json.contains("ledger")) manifest.lineage = io::Lineage::from_json(json["ledger"], path);
  for (const io::Json& file : json.at("files")) {
    manifest.files.push_back({io::path_at(file, "input"), io::path_at(file, "output"), file.value("import_id", "")});
  }
  return manifest;
}

}  // namespace

JobManifest JobManifest::of(Stage stage, const io::Paths& inputs, const io::Paths& outputs, const fs::path& folder) {
  // This applies even with --skip-bad-files. Otherwise a command given in the wrong working folder would leave its
  // names in the ledger as failures.
  const auto is_there = [](const fs::path& input) { return !io::stamp_of(input).empty(); };
  if (std::ranges::none_of(inputs, is_there))
    throw InputError(inputs.front(), "there is no such file, and no other input exists either");
  JobManifest manifest{stage, {}};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    manifest.files.push_back({fs::absolute(inputs[i]), outputs[i].lexically_relative(folder)});
  }
  return manifest;
}

std::string import_id(std::uint64_t bytes, const io::Json& settings) {
  return io::short_id(fmt::format("{} {}", bytes, io::to_text(settings)));
}

CampaignFolder::CampaignFolder(const fs::path& folder) : folder_(folder) {
  // Manifests of version 1 have no number, so they are sorted by their dates.
  std::map<std::tuple<std::int64_t, fs::file_time_type, fs::path>, JobManifest> ordered;
  for (const auto& [stage, path] : manifests_in(folder)) {
    try {
      const io::Json json = io::Json::parse(read_text(path));
      if (json.at("format_version") > manifest_version)
        throw InputError(path, "a later release wrote it: use a newer fedreco");
      const std::int64_t number = json.value("number", 0);
      ordered[{number, number == 0 ? fs::last_write_time(path) : fs::file_time_type(), path}] =
          manifest_of(stage, json, path);
    } catch (const io::Json::exception&) {
      throw InputError(path, "this list of inputs is damaged: remove it, and repeat the command that wrote it");
    }
  }
  for (auto& [order, manifest] : ordered) {
    add(std::move(manifest));
    last_number_ = std::get<0>(order);
    last_id_ = std::get<2>(order).stem();
  }
}

std::optional<Stage> CampaignFolder::stage_of(const fs::path& folder) {
  const auto manifests = manifests_in(folder);
  return manifests.empty() ? std::nullopt : std::optional(manifests.front().first);
}

void CampaignFolder::add(JobManifest manifest) {
  const JobManifest& added = *jobs_.emplace_back(std::make_shared<const JobManifest>(std::move(manifest)));
  for (const JobManifest::File& file : added.files) expected_outputs_[file.name].push_back({&added, &file});
}

CampaignFolder CampaignFolder::with(JobManifest manifest) const {
  if (!jobs_.empty() && jobs_.back()->stage != manifest.stage) {
    throw InputError(folder_, fmt::format("this folder holds the outputs of 'fedreco {}': give '{}' another folder",
                                          name_of(jobs_.back()->stage), name_of(manifest.stage)));
  }
  CampaignFolder longer = *this;
  longer.add(std::move(manifest));
  return longer;
}

void CampaignFolder::save_latest_job() const {
  io::make_folder(folder_);
  io::remove_all_dead_temporaries(folder_ / records);
  io::Json json = to_json(*jobs_.back());
  const std::string id = manifest_prefix(jobs_.back()->stage) + io::short_id(io::to_text(json));
  if (id == last_id_) return;
  json["number"] = last_number_ + 1;
  write_record(folder_ / records / (id + ".json"), io::to_text(json, 1) + "\n");
}

fs::path FailureNotes::file_of(const fs::path& output) const {
  return folder_ / records / (output.lexically_relative(folder_).native() + ".failed");
}

void FailureNotes::note(const fs::path& output, const Failure& failure) const {
  write_record(file_of(output),
               io::to_text({{"error", failure.error}, {"sections", failure.sections.to_json()}}) + "\n");
}

void FailureNotes::forget(const fs::path& output) const {
  if (fs::exists(file_of(output))) fs::remove(file_of(output));
}

std::optional<FailureNotes::Failure> FailureNotes::find(const fs::path& output) const {
  std::string text;
  try {
    text = read_text(file_of(output));
  } catch (const InputError&) {
    return std::nullopt;
  }
  try {
    const io::Json json = io::Json::parse(text);
    return Failure{json.at("error"), io::Sections::from_json(json.at("sections"))};
  } catch (const std::exception&) {
    // In a folder of version 1, the note is the plain message and not JSON.
    return Failure{text.empty() ? "no cause was recorded" : text};
  }
}

ForceMarker::ForceMarker(const fs::path& folder, const io::Paths& outputs) {
  io::ContentId id;
  for (const fs::path& output : outputs) id.add(output.lexically_relative(folder), {});
  marker_ = folder / records / ("replacing-" + id.text());
}

fs::file_time_type ForceMarker::begin() const {
  if (!fs::exists(marker_)) write_record(marker_, "");
  return fs::last_write_time(marker_);
}

void ForceMarker::end() const { fs::remove(marker_); }

bool is_among_records(const fs::path& path) {
  const fs::path location = io::location_of(path);
  return location.extension() == ".parts" || location.parent_path().extension() == ".parts" ||
         std::ranges::count(location, fs::path(records)) > 0;
}

}  // namespace fedreco
