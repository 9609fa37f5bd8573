#include "campaign/builtin_conditions.hpp"

#include <fmt/format.h>

#include <array>

#include "sim/pixel_detector.hpp"

namespace fedreco::campaign {
namespace {

struct BuiltinTable {
  std::string_view name;
  std::string_view flag;  ///< Of `fedreco conditions`, to supply the real one.
  bool is_map;
};

// Tables that hold CMS's own defaults, such as the cluster thresholds, need no entry.
constexpr auto made_from_rules = std::to_array<BuiltinTable>({
    {pixel::Cabling::table_name, "--pixel-cabling", true},
    {pixel::Gains::table_name, "--pixel-gains", false},
});

}  // namespace

io::Conditions builtin_conditions() {
  const auto entry = [](const auto& content) { return io::ConditionsEntry::of(content, "built-in", true); };
  return {{entry(sim::pixel_cabling()), entry(sim::pixel_gains()), entry(pixel::Thresholds{})}, ""};
}

io::Conditions load_conditions(const std::optional<std::filesystem::path>& path) {
  io::Conditions conditions = path ? io::Conditions::read(*path) : io::Conditions{};
  conditions.complete_from(builtin_conditions());
  return conditions;
}

std::optional<std::string> judge_builtin(const io::ConditionsEntry& entry, const std::filesystem::path& input) {
  for (const auto& [name, flag, is_map] : made_from_rules) {
    if (!entry.builtin || entry.name != name) continue;
    const std::string advice = fmt::format("give -c a file from 'fedreco conditions {} FILE'", flag);
    if (!is_map)
      return fmt::format("the built-in {} are not CMS's, and simulate did not make these events; {}", name, advice);
    throw InputError(input, fmt::format("simulate did not make these events, and the built-in {} is not CMS's: {}, or "
                                        "--allow-builtin to use it anyway",
                                        name, advice));
  }
  return std::nullopt;
}

}  // namespace fedreco::campaign
