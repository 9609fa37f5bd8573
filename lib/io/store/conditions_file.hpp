#pragma once

#include "io/file/output_file.hpp"
#include "io/store/conditions.hpp"

namespace fedreco::io {

/// Calls `visit(name, number)` for the numbers that every entry stores.
template <class AnyValidity, class Visit>
void for_each_end(AnyValidity& validity, Visit visit) {
  visit("first_run", validity.first.run);
  visit("first_lumi", validity.first.lumi);
  visit("last_run", validity.last.run);
  visit("last_lumi", validity.last.lumi);
}

/// The same for the times, which an entry stores only if they have a limit.
template <class AnyValidity, class Visit>
void for_each_time(AnyValidity& validity, Visit visit) {
  visit("first_time", validity.times.first);
  visit("last_time", validity.times.last);
}

/// Tables are loaded when they are asked for.
Conditions read_conditions(const std::filesystem::path& path);

/// Leaves out the hidden entries, and stores equal values of one table once. It loads one table at a time.
void write_conditions(const Conditions& conditions, const Destination& destination, int deflate_level);

}  // namespace fedreco::io
