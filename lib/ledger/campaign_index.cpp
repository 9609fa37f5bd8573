#include "ledger/campaign_index.hpp"

#include <algorithm>
#include <array>

#include "io/file/file_identity.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

bool starts_with(const fs::path& path, const fs::path& start) {
  return std::ranges::mismatch(start, path).in1 == start.end();
}

/// The path as given, and with its links resolved. A link may lead into a campaign folder or out of it.
std::array<fs::path, 2> ways_to(const fs::path& path) {
  const fs::path plain = fs::absolute(path).lexically_normal();
  return {plain.has_filename() ? plain : plain.parent_path(), io::location_of(path)};
}

}  // namespace

const CampaignFolder* CampaignIndex::campaign_at(const fs::path& folder) {
  const auto [known, is_new] = asked_.try_emplace(folder, nullptr);
  if (is_new && CampaignFolder::stage_of(folder) == stage_) {
    const fs::path location = io::location_of(folder);
    known->second = &by_location_.try_emplace(location, location).first->second;
  }
  return known->second;
}

std::optional<ExpectedOutput> CampaignIndex::find(const fs::path& file) {
  for (const fs::path& path : ways_to(file)) {
    for (fs::path folder = path; folder.has_relative_path();) {
      folder = folder.parent_path();
      const CampaignFolder* campaign = campaign_at(folder);
      if (campaign == nullptr) continue;
      const fs::path name = path.lexically_relative(folder);
      if (campaign->expected_outputs().contains(name)) return ExpectedOutput{campaign, name};
    }
  }
  return std::nullopt;
}

std::map<fs::path, ExpectedOutput> CampaignIndex::within(const fs::path& folder) {
  std::map<fs::path, ExpectedOutput> found;
  for (const fs::path& path : ways_to(folder)) {
    for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
      const CampaignFolder* campaign = campaign_at(above);
      if (campaign == nullptr) continue;
      const fs::path start = above == path ? fs::path() : path.lexically_relative(above);
      for (auto expected = campaign->expected_outputs().lower_bound(start);
           expected != campaign->expected_outputs().end() && starts_with(expected->first, start); ++expected) {
        found.try_emplace(folder / expected->first.lexically_relative(start),
                          ExpectedOutput{campaign, expected->first});
      }
    }
  }
  return found;
}

std::vector<ExpectedOutput> CampaignIndex::other_outputs_of(const std::set<ExpectedOutput>& expected_outputs) {
  std::map<fs::path, const CampaignFolder*> campaigns;
  for (const ExpectedOutput& expected : expected_outputs) campaigns[expected.folder->path()] = expected.folder;
  std::vector<ExpectedOutput> other_outputs;
  for (const auto& [path, campaign] : campaigns) {
    for (const auto& [name, listings] : campaign->expected_outputs()) {
      if (!expected_outputs.contains({campaign, name})) other_outputs.push_back({campaign, name});
    }
  }
  return other_outputs;
}

}  // namespace fedreco
