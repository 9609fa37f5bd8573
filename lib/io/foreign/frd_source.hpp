#pragma once

#include "io/store/event_source.hpp"

namespace fedreco::io {

/// They mean what the flags --assign and --simulated of `import` mean.
struct FrdSettings {
  std::vector<std::string> assign;
  bool from_simulate = false;
};

/// Opens a raw file, or an FRD file, which then gives what its import would give. Throws InputError.
std::unique_ptr<EventSource> open_events(const std::filesystem::path& path, const FrdSettings& settings = {});

}  // namespace fedreco::io
