#include "io/store/format.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"

namespace fedreco::io {

std::string_view fedreco_version() { return FEDRECO_VERSION; }

h5::Attributes format_attributes(const Format& format) {
  return {{"format", std::string(format.name)},
          {"format_version", format.version},
          {"fedreco_version", std::string(fedreco_version())}};
}

Format format_of(const h5::File& file) {
  const h5::Attributes root = file.attributes("/");
  const auto name = h5::find_attribute<std::string>(root, "format");
  for (const Format& format : {raw_format, conditions_format, output_format}) {
    if (name != format.name) continue;
    const auto version = h5::find_attribute<std::int64_t>(root, "format_version");
    if (!version || *version < 1) throw InputError(file.path(), "its format_version is missing or damaged");
    if (*version > format.version) {
      throw InputError(file.path(), fmt::format("it has {} version {}, and this release reads up to version {}: use a "
                                                "newer fedreco",
                                                format.name, *version, format.version));
    }
    return format;
  }
  throw InputError(file.path(), "this HDF5 file is not one of fedreco's: it has no known 'format' attribute");
}

void expect_format(const h5::File& file, const Format& expected) {
  const Format found = format_of(file);
  if (found == expected) return;
  throw InputError(file.path(), fmt::format("this is a {} file, where a {} file (made by {}) is needed", found.name,
                                            expected.name, expected.made_by));
}

}  // namespace fedreco::io
