#include "ledger/membership.hpp"

#include <algorithm>
#include <array>

#include "io/file/file_identity.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

bool starts_with(const fs::path& path, const fs::path& start) {
  return std::ranges::mismatch(start, path).in1 == start.end();
}

/// A link may lead into a campaign's folder, or out of it.
std::array<fs::path, 2> ways_to(const fs::path& path) {
  const fs::path plain = fs::absolute(path).lexically_normal();
  return {plain.has_filename() ? plain : plain.parent_path(), io::location_of(path)};
}

}  // namespace

const CampaignFolder* Membership::campaign_at(const fs::path& folder) {
  const auto [known, is_new] = asked_.try_emplace(folder, nullptr);
  if (is_new && CampaignFolder::stage_of(folder) == stage_) {
    const fs::path location = io::location_of(folder);
    known->second = &by_location_.try_emplace(location, location).first->second;
  }
  return known->second;
}

std::optional<Member> Membership::find(const fs::path& file) {
  for (const fs::path& path : ways_to(file)) {
    for (fs::path folder = path; folder.has_relative_path();) {
      folder = folder.parent_path();
      const CampaignFolder* campaign = campaign_at(folder);
      if (campaign == nullptr) continue;
      const fs::path name = path.lexically_relative(folder);
      if (campaign->members().contains(name)) return Member{campaign, name};
    }
  }
  return std::nullopt;
}

std::map<fs::path, Member> Membership::within(const fs::path& folder) {
  std::map<fs::path, Member> found;
  for (const fs::path& path : ways_to(folder)) {
    for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
      const CampaignFolder* campaign = campaign_at(above);
      if (campaign == nullptr) continue;
      const fs::path start = above == path ? fs::path() : path.lexically_relative(above);
      for (auto member = campaign->members().lower_bound(start);
           member != campaign->members().end() && starts_with(member->first, start); ++member) {
        found.try_emplace(folder / member->first.lexically_relative(start), Member{campaign, member->first});
      }
    }
  }
  return found;
}

std::vector<Member> Membership::fellows_of(const std::set<Member>& members) {
  std::map<fs::path, const CampaignFolder*> campaigns;
  for (const Member& member : members) campaigns[member.folder->path()] = member.folder;
  std::vector<Member> fellows;
  for (const auto& [path, campaign] : campaigns) {
    for (const auto& [name, listings] : campaign->members()) {
      if (!members.contains({campaign, name})) fellows.push_back({campaign, name});
    }
  }
  return fellows;
}

}  // namespace fedreco
