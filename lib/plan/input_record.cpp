#include "plan/input_record.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace fedreco {

InputRecord InputRecord::of(const io::Json& json) {
  InputRecord input{.path = io::path_at(json, "path"), .events = json.at("events")};
  input.events_taken = json.value("events_taken", input.events);
  input.content_id = json.at("content_id");
  input.ids_checksum = json.value("ids_checksum", "");
  input.error = json.value("error", "");
  input.sections = io::Sections::from_json(json.value("sections", io::Json()));
  if (input.events_taken != input.events)
    input.sections_left_out = io::Sections::from_json(json.value("sections_left_out", io::Json()));
  input.is_cut = json.value("cut", false);
  input.data_checksum = parse_number<std::uint64_t>(json.value("data_checksum", ""), 16).value_or(0);
  input.events_given_up = json.value("events_given_up", std::size_t{0});
  return input;
}

io::Json InputRecord::to_json() const {
  io::Json json;
  io::put_path(json, "path", path);
  json.update({{"events", events},
               {"content_id", content_id},
               {"events_taken", events_taken},
               {"ids_checksum", ids_checksum},
               {"data_checksum", fmt::format("{:016x}", data_checksum)},
               {"sections", sections.to_json()}});
  if (events_taken != events) json["sections_left_out"] = sections_left_out.to_json();
  if (is_cut) json["cut"] = true;
  if (events_given_up > 0) json["events_given_up"] = events_given_up;
  if (!error.empty()) json["error"] = error;
  return json;
}

std::optional<std::string> InputRecord::change_since(const InputRecord& earlier, bool compares_ids) const {
  if (!earlier.error.empty()) return std::nullopt;
  if (!error.empty()) return fmt::format("an input can no longer be read ({})", error);
  const bool same_data = content_id == earlier.content_id && events == earlier.events;
  if (same_data && events_taken != earlier.events_taken) {
    return fmt::format("--max-events or --lumi-mask took {} events of the input {}, and now takes {}",
                       earlier.events_taken, path, events_taken);
  }
  if (same_data && (!compares_ids || ids_checksum == earlier.ids_checksum)) return std::nullopt;
  return path == earlier.path ? fmt::format("the input {} has different content", path)
                              : fmt::format("the input {} is now {}, with different content", earlier.path, path);
}

}  // namespace fedreco
