#pragma once

#include "campaign/part_writer.hpp"
#include "campaign/world.hpp"

namespace fedreco::campaign {

/// Joins the ranks' committed parts in input order, and returns the path of the finished file. All ranks call it, and
/// each copies an equal share of every column. A part that holds every event already is that file.
std::filesystem::path assemble(const World& world, const PartNames& names, const PartWriter& own,
                               const io::h5::Attributes& root, int deflate_level);

}  // namespace fedreco::campaign
