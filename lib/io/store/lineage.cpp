#include "io/store/lineage.hpp"

#include <algorithm>
#include <array>

#include "core/input_error.hpp"
#include "io/file/file_identity.hpp"

namespace fedreco::io {
namespace {

constexpr std::array<std::string_view, 4> cause_names{"failed", "pending", "other_shard", "not_given"};
constexpr const char* damaged = "its record of missing files is damaged";

MissingFile::Cause cause_named(const std::string& name) {
  const auto* found = std::ranges::find(cause_names, name);
  // An unknown cause, which a later release may write, counts as the most serious one.
  return static_cast<MissingFile::Cause>(found == cause_names.end() ? 0 : found - cause_names.begin());
}

}  // namespace

std::string key_of(const std::filesystem::path& file) { return short_id(location_of(file).native()); }

Lineage Lineage::from_json(const Json& json, const std::filesystem::path& file) {
  try {
    Lineage lineage;
    json.at("sources").get_to(lineage.sources_);
    for (const Json& item : json.at("missing")) {
      lineage.missing_[item.at("key")] = {path_at(item, "path"), cause_named(item.at("cause")),
                                          naming(file, [&] { return Sections::from_json(item.at("sections")); }),
                                          item.at("events"), item.value("error", "")};
    }
    return lineage;
  } catch (const Json::exception&) {
    throw InputError(file, damaged);
  }
}

Lineage Lineage::of_attributes(const h5::Attributes& root, const std::filesystem::path& file) {
  if (!root.contains("ledger")) return {};
  return from_json(Json::parse(h5::find_attribute<std::string>(root, "ledger").value_or(""), nullptr, false), file);
}

Json Lineage::to_json() const {
  Json list = Json::array();
  for (const auto& [key, file] : missing_) {
    Json item{{"key", key}};
    put_path(item, "path", file.path);
    item["cause"] = cause_names.at(static_cast<std::size_t>(file.cause));
    item["sections"] = file.sections.to_json();
    item["events"] = file.events;
    if (!file.error.empty()) item["error"] = file.error;
    list.push_back(std::move(item));
  }
  return {{"sources", sources_}, {"missing", std::move(list)}};
}

void Lineage::add_source(const std::string& key) {
  sources_.insert(key);
  missing_.erase(key);
}

void Lineage::add_missing(const std::string& key, MissingFile file) {
  const auto known = missing_.find(key);
  if (has_source(key) || (known != missing_.end() && known->second.cause < file.cause)) return;
  missing_[key] = std::move(file);
}

void Lineage::add(const Lineage& more) {
  for (const std::string& key : more.sources_) add_source(key);
  for (const auto& [key, file] : more.missing_) add_missing(key, file);
}

void Lineage::keep_what_touches(const Sections& sections) {
  std::erase_if(missing_, [&](const auto& item) {
    return item.second.cause == MissingFile::Cause::not_given && !item.second.sections.may_overlap(sections);
  });
}

}  // namespace fedreco::io
