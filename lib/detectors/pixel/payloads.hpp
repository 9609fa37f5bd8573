#pragma once

// The pixel detector's payloads in CMS's database. alignment.hpp has those of the geometry.

#include "detectors/database_route.hpp"
#include "pixel/layout.hpp"

namespace fedreco::pixel {

std::vector<DatabaseRoute> cabling_routes();
std::vector<DatabaseRoute> bad_roc_routes();
std::vector<DatabaseRoute> trigger_gain_routes();
std::vector<DatabaseRoute> offline_gain_routes();
std::vector<DatabaseRoute> beam_spot_routes();
std::vector<DatabaseRoute> field_routes();

/// The record whose `only_value` is the field in tesla.
DatabaseRecord field_record();

/// The detector that most of the ids belong to. A payload may also have the strips, and the few Phase-1 modules that
/// were tried out in 2016. Throws InputError if it has no pixel module.
const Layout& layout_with(std::span<const std::uint32_t> detids);

}  // namespace fedreco::pixel
