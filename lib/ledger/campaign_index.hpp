#pragma once

// Which campaigns' folders some files belong to, however the files were named.

#include <set>

#include "ledger/campaign_folder.hpp"

namespace fedreco {

/// An output that a campaign's folder expects, whether it is there or not.
struct ExpectedOutput {
  const CampaignFolder* folder;
  std::filesystem::path name;

  [[nodiscard]] std::filesystem::path path() const { return folder->path() / name; }
  /// The latest last.
  [[nodiscard]] const std::vector<CampaignFolder::Listing>& listings() const {
    return folder->expected_outputs().at(name);
  }
  [[nodiscard]] std::optional<FailureNotes::Failure> failure() const {
    return FailureNotes(folder->path()).find(path());
  }

  auto operator<=>(const ExpectedOutput&) const = default;
};

class CampaignIndex {
 public:
  /// It looks only for the folders of that command.
  explicit CampaignIndex(Stage stage) : stage_(stage) {}

  std::optional<ExpectedOutput> find(const std::filesystem::path& file);
  /// The members within a folder, which may be a campaign's or a subfolder of one, by their paths from there.
  std::map<std::filesystem::path, ExpectedOutput> within(const std::filesystem::path& folder);
  /// The other members of the campaigns that these are of.
  static std::vector<ExpectedOutput> other_outputs_of(const std::set<ExpectedOutput>& expected_outputs);

 private:
  const CampaignFolder* campaign_at(const std::filesystem::path& folder);

  Stage stage_;
  std::map<std::filesystem::path, const CampaignFolder*> asked_;
  std::map<std::filesystem::path, CampaignFolder> by_location_;
};

}  // namespace fedreco
