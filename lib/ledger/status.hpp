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
  std::string key;  ///< See io::key_of. Empty if the input's place is not known.
  State state = State::pending;
  std::string error{};  ///< Why it failed.
  std::string note{};   ///< Why it is pending, although there is an output.
  /// The input's events, each counted once. All are 0 for a file that cannot be opened or is not imported.
  std::size_t done = 0;
  std::size_t pending = 0;
  std::size_t failed = 0;
  std::size_t left_out = 0;  ///< By the lumi mask or --max-events.
  std::size_t given_up = 0;  ///< Those of the failed that passed a work limit.
  io::Sections sections = io::Sections::unknown();
  io::Sections started_sections{};                             ///< Those with an event that is done.
  io::Sections unfinished_sections = io::Sections::unknown();  ///< Those with an event that is not.
  std::string identity{};                                      ///< The same for all copies of an input under its name.

  static InputStatus of(const std::string& key, const io::MissingFile& file);
  /// For an input that is not done, or that a command was not given.
  [[nodiscard]] io::MissingFile as_missing() const;
};

struct OutputStatus {
  std::filesystem::path path;
  bool is_in_campaign = false;
  bool is_finished = false;  ///< It is there, and is what its campaign asks for.
  std::vector<InputStatus> inputs{};
  io::Lineage lineage{};
  std::shared_ptr<const ProcessingSettings> settings{};  ///< Of the events that are done, if there are any.
  std::vector<ConditionsPoint> conditions_points{};  ///< The first and the last of each lumi section of those events.
  std::vector<io::SectionRange> ranges{};            ///< Of a finished one.
  std::string stamp{};                               ///< From before it was read: see io::stamp_of.
};

}  // namespace fedreco
