#pragma once

#include <any>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "detectors/catalogue.hpp"
#include "detectors/criterion.hpp"

namespace fedreco {

/// Returns the steps and all that they need, in the order in which they run.
std::vector<std::string> with_needs(std::vector<std::string> steps);

/// Everything that decides what a job writes, apart from its events and conditions.
class JobConfig {
 public:
  std::vector<std::string> steps{"all"};
  std::vector<std::string> keep{"default"};  ///< An item may name columns, as in "ecal/rechits:detid+energy".
  std::vector<std::string> cut;
  std::vector<std::string> select;
  bool check_crc = true;
  /// How FRD files are read. They mean what the flags of `import` mean.
  std::vector<std::string> frd_assign;
  bool frd_simulated = false;
  /// Set by `resolve`, from `cut` and `select`.
  std::vector<Criterion> cuts;
  std::vector<Criterion> selections;
  /// Set by `resolve`: the steps that the user named, directly or through a collection, and the steps that they need.
  std::vector<std::string> named_steps;

  /// Reads a TOML file. Throws InputError for bad TOML, an unknown key, or a value of the wrong type or range.
  static JobConfig from_file(const std::filesystem::path& path);
  /// Returns a job file that has every key and gives the same output.
  [[nodiscard]] std::string to_toml() const;

  /// Returns a detector's settings, as in `get<tracking::Config>()`.
  template <class Settings>
  [[nodiscard]] const Settings& get() const {
    static const Settings defaults{};
    const auto found = settings_.find(typeid(Settings));
    return found == settings_.end() ? defaults : std::any_cast<const Settings&>(found->second);
  }
  template <class Settings>
  Settings& edit() {
    return std::any_cast<Settings&>(settings_.try_emplace(typeid(Settings), Settings{}).first->second);
  }

  /// Replaces `steps` and `keep` by full lists of names, and gives every list a fixed order and spelling. Throws
  /// InputError. The names of columns are checked only when an engine first makes their collection.
  void resolve();

  // Call these only after `resolve`.
  [[nodiscard]] bool runs(std::string_view step) const;
  [[nodiscard]] bool keeps(std::string_view collection) const;
  /// Whether the collection is kept, or a selection looks at it.
  [[nodiscard]] bool uses(std::string_view collection) const;
  /// Whether any rows or events may be dropped.
  [[nodiscard]] bool skims() const { return !cuts.empty() || !selections.empty(); }
  [[nodiscard]] bool names_columns() const;
  [[nodiscard]] bool may_drop_rows_of(std::string_view collection) const;
  /// Removes the columns that are not kept. Throws InputError if `keep` names a column that the collection lacks.
  [[nodiscard]] CollectionBytes kept_columns_of(CollectionBytes collection) const;
  [[nodiscard]] std::vector<Step> active_steps() const;
  /// Returns the collections that the job uses of a step and of the steps that need it.
  [[nodiscard]] std::vector<std::string> used_through(const std::string& step) const;
  /// Removes a step, the steps that need it, and their collections. Returns the removed steps.
  std::vector<std::string> leave_out(const std::string& step);

 private:
  /// The columns that `keep` names for a collection. None stands for all.
  [[nodiscard]] std::vector<std::string> named_columns(std::string_view collection) const;
  void check_cut(const Criterion& criterion) const;

  std::map<std::type_index, std::any> settings_;
};

}  // namespace fedreco
