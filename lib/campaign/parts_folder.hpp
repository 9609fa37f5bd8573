#pragma once

#include <filesystem>

namespace fedreco::campaign {

/// Where the ranks keep their results until they are assembled: OUTPUT.parts.
struct PartNames {
  std::filesystem::path folder;

  explicit PartNames(const std::filesystem::path& output) : folder(output.string() + ".parts") {}

  [[nodiscard]] std::filesystem::path committed(int rank) const {
    return folder / ("part-" + std::to_string(rank) + ".h5");
  }
  [[nodiscard]] std::filesystem::path in_progress(int rank) const { return committed(rank).string() + ".tmp"; }
  [[nodiscard]] std::filesystem::path assembled() const { return folder / "part-all.h5.tmp"; }
};

/// One rank's hold on the folder, from making it to removing it. A second job on the same output is refused with an
/// InputError; what a killed job left is cleared away.
class PartsFolder {
 public:
  explicit PartsFolder(const std::filesystem::path& output);
  ~PartsFolder();
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;

 private:
  void remove_parts() const noexcept;

  std::filesystem::path folder_;
  std::filesystem::path lock_path_;
  int lock_ = -1;
};

}  // namespace fedreco::campaign
