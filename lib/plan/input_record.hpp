#pragma once

#include <optional>
#include <tuple>

#include "io/store/sections.hpp"

namespace fedreco {

/// What an output records of one input.
struct InputRecord {
  std::string path;
  std::size_t events = 0;
  std::size_t events_taken = 0;  ///< The events that pass the lumi mask, --pick and --max-events.
  std::string content_id{};
  std::string ids_checksum{};  ///< A checksum of the run, lumi section, number and origin of the events taken.
  std::string error{};         ///< Why the input was skipped. It is empty otherwise.
  io::Sections sections{};
  io::Sections sections_left_out{};  ///< The lumi sections that have an event that was not taken.
  bool is_cut = false;               ///< Whether --max-events left events out.
  std::string key{};                 ///< See io::key_of.
  std::string stamp{};               ///< See io::stamp_of.
  // These are set when the output is finished.
  std::uint64_t data_checksum = 0;  ///< See checksum_of_input.
  std::size_t events_given_up = 0;

  /// Reads an item of the root attribute `inputs`. Throws a Json::exception or an InputError.
  static InputRecord of(const io::Json& json);
  /// It leaves out `key` and `stamp`, which belong to the root attribute `ledger`.
  [[nodiscard]] io::Json to_json() const;
  /// Describes how the input differs from the one that an earlier job had, if it differs.
  [[nodiscard]] std::optional<std::string> change_since(const InputRecord& earlier, bool compares_ids) const;

  static auto fields(auto& self) {
    return std::tie(self.path, self.events, self.events_taken, self.content_id, self.ids_checksum, self.error,
                    self.sections, self.sections_left_out, self.is_cut, self.key, self.stamp, self.data_checksum,
                    self.events_given_up);
  }
};

}  // namespace fedreco
