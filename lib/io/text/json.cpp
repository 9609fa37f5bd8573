#include "io/text/json.hpp"

namespace fedreco::io {

void put_path(Json& object, const std::string& key, const std::filesystem::path& path) {
  const std::string& name = path.native();
  object[key] = Json::parse(to_text(name));
  if (object[key] != name) object[key + "_bytes"] = std::vector<std::uint8_t>(name.begin(), name.end());
}

std::filesystem::path path_at(const Json& object, const std::string& key) {
  if (!object.contains(key + "_bytes")) return object.at(key).get<std::string>();
  const auto bytes = object.at(key + "_bytes").get<std::vector<std::uint8_t>>();
  return std::string(bytes.begin(), bytes.end());
}

}  // namespace fedreco::io
