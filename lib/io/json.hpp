#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace fedreco::io {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8; JSON must.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace fedreco::io
