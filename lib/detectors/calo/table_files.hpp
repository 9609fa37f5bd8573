#pragma once

#include <filesystem>

#include "calo/ecal_geometry.hpp"
#include "calo/tower_map.hpp"

namespace fedreco::io {

/// Reads rows of a raw id, eta, phi and the distance of the front face from the origin.
calo::EcalGeometry read_ecal_geometry(const std::filesystem::path& path);

/// Reads rows of a raw id, ieta and iphi.
calo::TowerMap read_tower_map(const std::filesystem::path& path);

}  // namespace fedreco::io
