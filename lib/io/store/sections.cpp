#include "io/store/sections.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "io/store/lumi_mask.hpp"

namespace fedreco::io {

Sections Sections::unknown() {
  Sections sections;
  sections.is_known_ = false;
  return sections;
}

Sections Sections::named_by(const std::filesystem::path& file) {
  const std::string name = file.stem();
  const std::vector<std::string_view> words = split(name, "_");
  const bool has_one_section = words.size() == 2 || (words.size() > 2 && words[2].starts_with("index"));
  if (!has_one_section || !words[0].starts_with("run") || !words[1].starts_with("ls")) return unknown();
  const auto run = parse_number<std::uint32_t>(words[0].substr(3));
  const auto lumi = parse_number<std::uint32_t>(words[1].substr(2));
  if (!run || !lumi) return unknown();
  Sections sections;
  sections.add({*run, *lumi});
  return sections;
}

Sections Sections::from_json(const Json& json) {
  constexpr std::size_t most = 1U << 24U;  // That many lumi sections last twelve years.
  if (json.is_null()) return unknown();
  Sections sections;
  for (const auto& [name, ranges] : json.get_ref<const Json::object_t&>()) {
    const auto run = parse_number<std::uint32_t>(name);
    for (const auto& [first, last] : ranges.get<std::vector<std::pair<std::uint32_t, std::uint32_t>>>()) {
      if (!run || last < first || sections.list_.size() + (last - first) > most) {
        throw InputError("a list of lumi sections is damaged");
      }
      for (std::uint64_t lumi = first; lumi <= last; ++lumi) sections.add({*run, static_cast<std::uint32_t>(lumi)});
    }
  }
  return sections;
}

Json Sections::to_json() const { return is_known_ ? Json::parse(LumiMask::of(list_).to_json()) : Json(nullptr); }

void Sections::add(RunLumi at) {
  const auto place = std::ranges::lower_bound(list_, at);
  if (is_known_ && (place == list_.end() || *place != at)) list_.insert(place, at);
}

void Sections::add(const Sections& more) {
  if (!more.is_known_) *this = more;
  for (const RunLumi at : more.list_) add(at);
}

bool Sections::may_hold(RunLumi at) const { return !is_known_ || std::ranges::binary_search(list_, at); }

bool Sections::may_overlap(const Sections& other) const {
  if (!is_known_) return !other.is_known_ || !other.list_.empty();
  return std::ranges::any_of(list_, [&](RunLumi at) { return other.may_hold(at); });
}

}  // namespace fedreco::io
