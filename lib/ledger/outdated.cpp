#include "ledger/outdated.hpp"

#include <fmt/format.h>

#include "io/file/file_identity.hpp"
#include "io/store/raw_reader.hpp"
#include "plan/lumi_scan.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

/// The name of a table for which the folder's latest job has another entry at this point. If that job's conditions do
/// not cover the point, the job before it decides.
std::optional<std::string> outdated_table(const CampaignFolder& folder, const ProcessingSettings& settings,
                                          ConditionsPoint point) {
  const auto used = settings.tables_at(point);
  for (auto manifest = folder.jobs().rbegin();
       manifest != folder.jobs().rend() && (*manifest)->settings.results_version > 0; ++manifest) {
    const ProcessingSettings& wanted = (*manifest)->settings;
    const auto holding = wanted.tables_at(point);
    const auto is_lacking = [&](const TableRecord& table) {
      return table.name != GivenEra::table_name && !holding.contains(table.name);
    };
    if (std::ranges::any_of(wanted.tables, is_lacking)) continue;
    const auto is_same = [](const auto& one, const auto& other) { return *one.second == *other.second; };
    const auto [one, other] = std::ranges::mismatch(used, holding, is_same);
    if (one == used.end() && other == holding.end()) break;
    return one == used.end() ? other->first : other == holding.end() ? one->first : std::min(one->first, other->first);
  }
  return std::nullopt;
}

/// It relies on the id and the headers in the raw file. `run` also reads the events again before it reuses any work.
bool input_has_changed(const fs::path& path, const InputRecord& stored) {
  if (!stored.stamp.empty() && stored.stamp == io::stamp_of(path)) return false;
  try {
    const io::RawReader file(path);
    return file.content_id() != stored.content_id || file.events() != stored.events ||
           (stored.sections.is_known() && LumiScan::of(file.file()).sections != stored.sections);
  } catch (const InputError&) {
    // People remove raw files that they have processed.
    return false;
  }
}

}  // namespace

std::vector<std::string> outdated_by(const ExpectedOutput& expected, const JobRecord& record,
                                     std::span<const ConditionsPoint> conditions_points) {
  const ProcessingSettings& latest = expected.folder->jobs().back()->settings;
  const CampaignFolder::Listing& listing = expected.listings().back();
  std::vector<std::string> changes;
  if (latest.results_version > 0) changes = latest.configuration_changes(record);
  if (listing.manifest->settings.lumi_mask != record.lumi_mask) changes.emplace_back("the lumi mask differs");
  if (!listing.manifest->has_max_events && std::ranges::any_of(record.inputs, &InputRecord::is_cut))
    changes.emplace_back("it was cut short by --max-events");
  for (auto point = conditions_points.begin(); changes.empty() && point != conditions_points.end(); ++point) {
    if (const auto table = outdated_table(*expected.folder, record, *point))
      changes.push_back("the conditions have a different " + *table + " table");
  }
  if (record.inputs.size() != 1 || input_has_changed(listing.file->input, record.inputs.front()))
    changes.push_back(fmt::format("the input {} has different content", listing.file->input.string()));
  return changes;
}

}  // namespace fedreco
