#pragma once

// Finds the campaign folder that a file belongs to, whichever path or link names the file.

#include <set>

#include "ledger/campaign_folder.hpp"

namespace fedreco {

/// An output that a job has listed in a campaign folder. The file may or may not exist.
struct ExpectedOutput {
  const CampaignFolder* folder;
  std::filesystem::path name;

  [[nodiscard]] std::filesystem::path path() const { return folder->path() / name; }
  /// From the oldest job to the latest.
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
  /// It considers only the folders that this command wrote.
  explicit CampaignIndex(Stage stage) : stage_(stage) {}

  std::optional<ExpectedOutput> find(const std::filesystem::path& file);
  /// The expected outputs in a campaign folder or in one of its subfolders, by their paths through `folder`.
  std::map<std::filesystem::path, ExpectedOutput> within(const std::filesystem::path& folder);
  /// All other outputs of the campaigns that these outputs belong to.
  static std::vector<ExpectedOutput> other_outputs_of(const std::set<ExpectedOutput>& expected_outputs);

 private:
  const CampaignFolder* campaign_at(const std::filesystem::path& folder);

  Stage stage_;
  std::map<std::filesystem::path, const CampaignFolder*> asked_;
  std::map<std::filesystem::path, CampaignFolder> by_location_;
};

}  // namespace fedreco
