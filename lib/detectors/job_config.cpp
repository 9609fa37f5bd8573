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

/// Words that stand for several names, such as "default".
using Aliases = std::map<std::string, Names>;

/// Returns the names that `wanted` asks for, in the order of `known`.
Names choose(const Names& wanted, const Names& known, Aliases aliases, std::string_view what) {
  aliases["all"] = known;
  Names named;
  for (const std::string& item : wanted) {
    const std::string name = lower_case(trim(item));
    if (!aliases.contains(name) && !contains(known, name)) {
      throw InputError(fmt::format("'{}' is not {}: choose from {}, or {}", item, what, fmt::join(known, ", "),
                                   fmt::join(std::views::keys(aliases), ", ")));
    }
    add_new(named, aliases.contains(name) ? aliases[name] : Names{name});
  }
  Names chosen = known;
  std::erase_if(chosen, [&](const std::string& name) { return !contains(named, name); });
  return chosen;
}

/// The name in an item of `keep`, without its columns.
std::string collection_in(std::string_view item) { return lower_case(trim(item.substr(0, item.find(':')))); }

Names resolved_keep(const Names& keep, const Names& made) {
  Aliases aliases{{"default", made}, {"objects", made}};
  for (const CollectionSpec& collection : all_collections()) {
    if (!collection.is_kept_by_default) std::erase(aliases["default"], collection.name);
    if (!collection.is_object && !collection.name.ends_with("/errors")) std::erase(aliases["objects"], collection.name);
  }
  Names names;
  std::ranges::transform(keep, std::back_inserter(names), collection_in);
  names = choose(names, made, aliases, "a collection of these steps");
  std::map<std::string, std::set<std::string>> columns;
  for (const std::string_view item : keep) {
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos) continue;
    for (const std::string_view column : split(item.substr(colon + 1), "+")) {
      if (trim(column).empty() || !contains(made, collection_in(item))) {
        throw InputError(fmt::format(
            "keep '{}': write one collection, a colon and its columns, as in ecal/rechits:detid+energy", item));
      }
      columns[collection_in(item)].insert(lower_case(trim(column)));
    }
  }
  for (std::string& name : names) {
    if (columns.contains(name)) name += fmt::format(":{}", fmt::join(columns[name], "+"));
  }
  return names;
}

/// Replaces the texts by their normal forms, sorted.
std::vector<Criterion> parse_all(Names& texts, const Names& made,
                                 Criterion (*parse)(const std::string&, const Names&)) {
  std::map<std::string, Criterion> by_text;
  for (const std::string& text : texts) {
    const Criterion criterion = parse(text, made);
    by_text.emplace(criterion.normal_text(), criterion);
  }
  texts.clear();
  std::vector<Criterion> criteria;
  for (const auto& [text, criterion] : by_text) {
    texts.push_back(text);
    criteria.push_back(criterion);
  }
  return criteria;
}

bool names_collection(const std::vector<Criterion>& criteria, std::string_view collection) {
  return std::ranges::count(criteria, collection, &Criterion::collection) > 0;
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
  return choose(steps, members_of<std::string>(all_steps(), &Step::name), {}, "a step");
}

void JobConfig::resolve() {
  const Names step_names = members_of<std::string>(all_steps(), &Step::name);
  Names mentioned;
  for (const Names* list : {&steps, &keep}) std::ranges::transform(*list, std::back_inserter(mentioned), collection_in);
  steps = with_needs(choose(steps, step_names, {{"default", step_names}}, "a step of this release"));
  if (steps.empty()) throw InputError("the list of steps is empty");

  // Every job carries over the error records of `import`, whatever its steps.
  Names made{daq::errors_name};
  for (const Step& step : active_steps()) made.insert(made.end(), step.collections.begin(), step.collections.end());
  keep = resolved_keep(keep, made);
  cuts = parse_all(cut, made, Criterion::parse_cut);
  selections = parse_all(select, made, Criterion::parse_selection);
  for (const Criterion& criterion : cuts) check_cut(criterion);
  for (const auto* list : {&cuts, &selections})
    add_new(mentioned, members_of<std::string>(*list, &Criterion::collection));

  for (const Step& step : all_steps()) {
    const auto names_it = [&](const std::string& name) {
      return name == step.name || contains(step.collections, name);
    };
    if (std::ranges::any_of(mentioned, names_it)) named_steps.push_back(step.name);
  }
  named_steps = with_needs(named_steps);
  daq::FedAssignment assignment;
  for (std::string& rule : frd_assign) {
    assignment.assign(rule);
    std::erase_if(rule, [](char letter) { return letter <= ' '; });
  }
}

void JobConfig::check_cut(const Criterion& criterion) const {
  const std::string& name = criterion.collection;
  if (!uses(name)) {
    criterion.refuse(
        fmt::format("{} is neither kept nor used by a select, so the cut would change nothing. The kept "
                    "collections are {}",
                    name, fmt::join(keep, ", ")));
  }
  const CollectionSpec* own = find_collection(name);
  for (const CollectionSpec& other : all_collections()) {
    if (!keeps(other.name)) continue;
    if (other.same_rows_as == name || (own != nullptr && own->same_rows_as == other.name)) {
      criterion.refuse(
          fmt::format("{0} is kept, and has one row for each row of {1}. Leave {0} out of keep, or drop "
                      "the cut",
                      other.name, name));
    }
    const Names columns = named_columns(other.name);
    for (const auto& [column, target] : other.references) {
      if (target != name || (!columns.empty() && !contains(columns, column))) continue;
      criterion.refuse(
          fmt::format("the column {0} of {1} is kept, and holds row numbers of {2}. Leave {1} out of keep, "
                      "keep only its other columns, or drop the cut",
                      column, other.name, name));
    }
  }
}

Names JobConfig::named_columns(std::string_view collection) const {
  const auto item = std::ranges::find(keep, collection, collection_in);
  if (item == keep.end() || item->size() == collection.size()) return {};
  const auto columns = split(std::string_view(*item).substr(collection.size() + 1), "+");
  return {columns.begin(), columns.end()};
}

CollectionBytes JobConfig::kept_columns_of(CollectionBytes collection) const {
  const Names wanted = named_columns(collection.name);
  if (wanted.empty()) return collection;
  Names known;
  for (const ColumnBytes& column : collection.columns) known.push_back(column.info.name);
  for (const std::string& name : wanted) {
    if (contains(known, name)) continue;
    throw InputError(
        fmt::format("keep: '{}' is not a column of {}: choose from {}", name, collection.name, fmt::join(known, ", ")));
  }
  std::erase_if(collection.columns, [&](const ColumnBytes& column) { return !contains(wanted, column.info.name); });
  return collection;
}

Names JobConfig::used_through(const std::string& step) const {
  Names kept;
  for (const Step& other : depending_on(step, active_steps())) {
    std::ranges::copy_if(other.collections, std::back_inserter(kept),
                         [&](const std::string& name) { return uses(name); });
  }
  return kept;
}

Names JobConfig::leave_out(const std::string& step) {
  Names gone;
  for (const Step& other : depending_on(step, active_steps())) {
    gone.push_back(other.name);
    std::erase(steps, other.name);
    std::erase_if(keep, [&](const std::string& item) { return contains(other.collections, collection_in(item)); });
  }
  return gone;
}

bool JobConfig::runs(std::string_view step) const { return contains(steps, step); }

bool JobConfig::keeps(std::string_view collection) const {
  return std::ranges::any_of(keep, [&](std::string_view item) { return item.substr(0, item.find(':')) == collection; });
}

bool JobConfig::uses(std::string_view collection) const {
  return keeps(collection) || names_collection(selections, collection);
}

bool JobConfig::names_columns() const {
  return skims() || std::ranges::any_of(keep, [](const std::string& item) { return contains(item, ':'); });
}

bool JobConfig::may_drop_rows_of(std::string_view collection) const {
  return !selections.empty() || names_collection(cuts, collection);
}

std::vector<Step> JobConfig::active_steps() const {
  std::vector<Step> active = all_steps();
  std::erase_if(active, [&](const Step& step) { return !runs(step.name); });
  return active;
}

}  // namespace fedreco
