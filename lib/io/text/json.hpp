#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace fedreco::io {

using Json = nlohmann::ordered_json;

/// Serialises the JSON. A byte that is not valid UTF-8 becomes U+FFFD.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// JSON must be UTF-8, but a file name need not be. Such a name is also stored exactly, as a list of bytes in
/// KEY_bytes.
void put_path(Json& object, const std::string& key, const std::filesystem::path& path);
/// Throws a Json::exception.
std::filesystem::path path_at(const Json& object, const std::string& key);

}  // namespace fedreco::io
