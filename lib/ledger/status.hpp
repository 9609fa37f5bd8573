#pragma once

// The state of every event that one output was meant to hold.

#include "io/store/event_ids.hpp"
#include "io/store/lineage.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

struct InputStatus {
  enum class State : std::uint8_t { done, pending, failed };

  std::filesystem::path path;
  std::filesystem::path output;
  std::string key;  ///< See io::key_of. It is empty if the location of the input is unknown.
  State state = State::pending;
  std::string error{};  ///< Why the input failed.
  std::string note{};   ///< Why the input is pending although an output exists.
  /// The input's events, by state. All are 0 for a file that cannot be opened or is not imported.
  std::size_t done = 0;
  std::size_t pending = 0;
  std::size_t failed = 0;
  std::size_t left_out = 0;  ///< Excluded by the lumi mask, --pick or --max-events.
  std::size_t given_up = 0;  ///< How many of the failed events reached a work limit.
  io::Sections sections = io::Sections::unknown();
  io::Sections started_sections{};                             ///< The lumi sections with an event that is done.
  io::Sections unfinished_sections = io::Sections::unknown();  ///< The lumi sections with an event that is not done.
  std::string identity{};                 ///< It is equal for all copies of an input that have the same file name.
  std::optional<std::size_t> selected{};  ///< How many of the computed events pass the job's selection, if it has one.

  static InputStatus of(const std::string& key, const io::MissingFile& file);
  /// Describes an input that is not done, or that a command was not given.
  [[nodiscard]] io::MissingFile as_missing() const;
};

struct OutputStatus {
  std::filesystem::path path;
  bool is_in_campaign = false;
  bool is_finished = false;  ///< The output exists, and is what its campaign asks for.
  std::vector<InputStatus> inputs{};
  io::Lineage lineage{};
  /// The settings of the events that are done. It is null if no event is done.
  std::shared_ptr<const ProcessingSettings> settings{};
  std::vector<ConditionsPoint> conditions_points{};  ///< The first and last time of each lumi section of those events.
  std::vector<io::SectionRange> ranges{};            ///< The events by lumi section, if the output is finished.
  std::string stamp{};                               ///< The file's stamp just before it was read: see io::stamp_of.
};

}  // namespace fedreco
