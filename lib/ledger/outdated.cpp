#include "ledger/outdated.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/lists.hpp"
#include "io/file/file_identity.hpp"
#include "io/foreign/frd_source.hpp"
#include "plan/lumi_scan.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

using Holding = std::map<std::string_view, const TableRecord*>;

std::optional<std::string_view> first_difference(const Holding& used, const Holding& wanted) {
  const auto is_same = [](const auto& one, const auto& other) { return *one.second == *other.second; };
  const auto [one, other] = std::ranges::mismatch(used, wanted, is_same);
  if (one == used.end() && other == wanted.end()) return std::nullopt;
  return one == used.end() ? other->first : other == wanted.end() ? one->first : std::min(one->first, other->first);
}

/// The name of a table for which the folder's latest job has another entry at one of the points. Where that job's
/// conditions do not cover a point, the job before it decides.
std::optional<std::string> outdated_table(const CampaignFolder& folder, const ProcessingSettings& settings,
                                          std::span<const ConditionsPoint> points) {
  const NearbyTables own(settings.tables, points);
  std::vector<ConditionsPoint> undecided(points.begin(), points.end());
  for (const auto& manifest : std::views::reverse(folder.jobs())) {
    if (manifest->settings.results_version == 0 || undecided.empty()) break;
    const NearbyTables wanted(manifest->settings.tables, points);
    std::set<std::string_view> needed;
    for (const TableRecord& table : manifest->settings.tables) needed.insert(table.name);
    needed.erase(GivenEra::table_name);
    for (const ConditionsPoint point : std::exchange(undecided, {})) {
      const auto holding = wanted.at(point);
      if (!std::ranges::all_of(needed, [&](std::string_view name) { return holding.contains(name); })) {
        undecided.push_back(point);
      } else if (const auto name = first_difference(own.at(point), holding)) {
        return std::string(*name);
      }
    }
  }
  return std::nullopt;
}

/// It relies on the id and the headers in the raw file. `run` also reads the events again before it reuses any work.
bool input_has_changed(const fs::path& path, const InputRecord& stored) {
  if (!stored.stamp.empty() && stored.stamp == io::stamp_of(path)) return false;
  try {
    const auto file = io::open_events(path);
    return file->content_id() != stored.content_id || file->events() != stored.events ||
           (stored.sections.is_known() && LumiScan::of(*file).sections != stored.sections);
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
  add_new(changes, listing.manifest->settings.filter.changes(record.filter));
  if (!listing.manifest->has_max_events && std::ranges::any_of(record.inputs, &InputRecord::is_cut))
    changes.emplace_back("it was cut short by --max-events");
  if (const auto table = changes.empty() ? outdated_table(*expected.folder, record, conditions_points) : std::nullopt)
    changes.push_back("the conditions have a different " + *table + " table");
  if (record.inputs.size() != 1 || input_has_changed(listing.file->input, record.inputs.front()))
    changes.push_back(fmt::format("the input {} has different content", listing.file->input.string()));
  return changes;
}

}  // namespace fedreco
