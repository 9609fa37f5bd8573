#pragma once

#include <map>
#include <optional>

#include "io/file_list.hpp"
#include "io/lumi_mask.hpp"

namespace fedreco::campaign {

/// What a folder with an output for each input keeps beside them, in .fedreco: which inputs are expected, and which
/// have failed. Any number of jobs may use it at the same time.
class CampaignFolder {
 public:
  explicit CampaignFolder(const std::filesystem::path& folder) : folder_(folder), records_(folder / ".fedreco") {}

  /// Makes the folder if need be.
  void expect(const io::Paths& inputs, const io::Paths& outputs, const std::optional<io::LumiMask>& mask) const;

  struct Expected {
    std::filesystem::path input;
    std::shared_ptr<const io::LumiMask> mask;
  };
  /// By output. Where two jobs differ, the later holds.
  [[nodiscard]] std::map<std::filesystem::path, Expected> expected() const;
  /// Those that are expected or begun, finished or not.
  [[nodiscard]] std::set<std::filesystem::path> known_outputs() const;

  void note_failure(const std::filesystem::path& output, const std::string& cause) const;
  void forget_failure(const std::filesystem::path& output) const;
  /// Empty if there is none.
  [[nodiscard]] std::string failure(const std::filesystem::path& output) const;

  /// When a job began to replace these outputs: now, unless it is being resumed. Those made since then are its own.
  [[nodiscard]] std::filesystem::file_time_type begin_replacing(const io::Paths& outputs) const;
  void end_replacing(const io::Paths& outputs) const;

 private:
  [[nodiscard]] std::filesystem::path failure_file(const std::filesystem::path& output) const;
  [[nodiscard]] std::filesystem::path replacing_file(const io::Paths& outputs) const;

  std::filesystem::path folder_;
  std::filesystem::path records_;
};

}  // namespace fedreco::campaign
