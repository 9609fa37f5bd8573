#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace fedreco::io {

using Json = nlohmann::ordered_json;

/// A byte that is not UTF-8 becomes U+FFFD.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// File names need not be UTF-8, and JSON must. Such a name also gets its exact bytes, as numbers in KEY_bytes.
void put_path(Json& object, const std::string& key, const std::filesystem::path& path);
/// Throws a Json::exception.
std::filesystem::path path_at(const Json& object, const std::string& key);

}  // namespace fedreco::io
