#pragma once

#include <cstdint>
#include <string_view>

#include "io/hdf5/hdf5.hpp"

namespace fedreco::io {

/// One of fedreco's file formats. Every version up to `version` can be read.
struct Format {
  std::string_view name;
  std::int64_t version;
  std::string_view made_by;

  bool operator==(const Format&) const = default;
};

inline constexpr Format raw_format{"fedreco-raw", 1, "import or simulate"};
inline constexpr Format conditions_format{"fedreco-conditions", 2, "conditions"};
inline constexpr Format output_format{"fedreco-output", 1, "run"};

std::string_view fedreco_version();

/// The root attributes of every file.
h5::Attributes format_attributes(const Format& format);

/// Throws InputError for a file of another program or of a later release.
Format format_of(const h5::File& file);
void expect_format(const h5::File& file, const Format& expected);

}  // namespace fedreco::io
