#include "detectors/job_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/input_error.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "daq/faults.hpp"

namespace fedreco {
namespace {

using Names = std::vector<std::string>;

/// Returns the names that `wanted` asks for, in the order of `known`. It may also say "all" or "default".
Names select(const Names& wanted, const Names& known, const Names& defaults, std::string_view what) {
  Names named;
  for (const std::string& item : wanted) {
    const std::string name = lower_case(trim(item));
    if (name != "all" && name != "default" && !contains(known, name)) {
      throw InputError(fmt::format("'{}' is not {}: choose from {}, or all", item, what, fmt::join(known, ", ")));
    }
    const Names meant = name == "all" ? known : name == "default" ? defaults : Names{name};
    named.insert(named.end(), meant.begin(), meant.end());
  }
  Names chosen = known;
  std::erase_if(chosen, [&](const std::string& name) { return !contains(named, name); });
  return chosen;
}

/// Keeps only the named step and the steps that need it.
std::vector<Step> depending_on(const std::string& name, std::vector<Step> steps) {
  std::erase_if(steps, [&](const Step& step) { return !contains(with_needs({step.name}), name); });
  return steps;
}

}  // namespace

Names with_needs(Names steps) {
  for (const Step& step : std::views::reverse(all_steps())) {
    if (contains(steps, step.name)) steps.insert(steps.end(), step.needs.begin(), step.needs.end());
  }
  return select(steps, members_of<std::string>(all_steps(), &Step::name), {}, "a step");
}

void JobConfig::resolve() {
  const Names step_names = members_of<std::string>(all_steps(), &Step::name);
  for (const Step& step : all_steps()) {
    const auto names_it = [&](const std::string& item) {
      return lower_case(trim(item)) == step.name || contains(step.collections, lower_case(trim(item)));
    };
    if (std::ranges::any_of(steps, names_it) || std::ranges::any_of(keep, names_it)) named_steps.push_back(step.name);
  }
  named_steps = with_needs(named_steps);
  steps = with_needs(select(steps, step_names, step_names, "a step of this release"));
  if (steps.empty()) throw InputError("the list of steps is empty");

  // Every job carries over the error records of `import`, whatever its steps.
  Names made{daq::errors_name};
  for (const Step& step : active_steps()) made.insert(made.end(), step.collections.begin(), step.collections.end());
  Names usual = made;
  for (const CollectionSpec& collection : all_collections()) {
    if (!collection.is_kept_by_default) std::erase(usual, collection.name);
  }
  keep = select(keep, made, usual, "a collection of these steps");
}

Names JobConfig::kept_through(const std::string& step) const {
  Names kept;
  for (const Step& other : depending_on(step, active_steps())) {
    std::ranges::copy_if(other.collections, std::back_inserter(kept),
                         [&](const std::string& name) { return keeps(name); });
  }
  return kept;
}

Names JobConfig::leave_out(const std::string& step) {
  Names gone;
  for (const Step& other : depending_on(step, active_steps())) {
    gone.push_back(other.name);
    std::erase(steps, other.name);
    std::erase_if(keep, [&](const std::string& name) { return contains(other.collections, name); });
  }
  return gone;
}

bool JobConfig::runs(std::string_view step) const { return contains(steps, step); }
bool JobConfig::keeps(std::string_view collection) const { return contains(keep, collection); }

std::vector<Step> JobConfig::active_steps() const {
  std::vector<Step> active = all_steps();
  std::erase_if(active, [&](const Step& step) { return !runs(step.name); });
  return active;
}

}  // namespace fedreco
