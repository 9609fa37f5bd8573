#include "detectors/ecal/constant_tables.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/text.hpp"
#include "detectors/builtin_conditions.hpp"
#include "detectors/ecal/payloads.hpp"
#include "detectors/ecal/table_files.hpp"
#include "detectors/table_request.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco::ecal {
namespace {

/// Returns one entry for each of the given tables, with the earlier values for the crystals that it leaves out. A laser
/// sequence holds from its start, or earlier if the sequence before it has expired. The values are made when the entry
/// is loaded, because one file may patch thousands of entries.
std::vector<io::ConditionsEntry> patched(const io::ConditionsEntry* earlier,
                                         const std::shared_ptr<const std::vector<Constants>>& given,
                                         const std::string& path) {
  const ConstantSpec& spec = given->front().spec();
  const io::ConditionsEntry before = earlier != nullptr ? *earlier : builtin_entry(table_spec(spec.table_name));
  std::vector<io::ConditionsEntry> entries;
  std::int64_t end_of_last = 0;
  for (const Constants& filled : *given) {
    const auto load = [before, given, &filled, path] {
      auto table = io::load_constants<Constants>(before, filled.spec().constant);
      if (before.builtin) table.builtin_crystals.assign(crystal_count, 1);
      naming(path, [&] { table.patch(filled); });
      return table.to_table();
    };
    entries.push_back({before.name, {}, path, false, load, path, before.origin});
    if (const auto sequence = filled.sequence()) {
      entries.back().validity.times.first = static_cast<std::uint64_t>(std::min(sequence->first, end_of_last)) << 32U;
      end_of_last = sequence->second + laser_grace_seconds + 1;
    }
  }
  return entries;
}

void read_file(const ConstantSpec& spec, const TableSpec::Values& paths, const TableRequest& request) {
  const std::string& path = paths.front();
  const auto given = std::make_shared<const std::vector<Constants>>(io::read_ecal_constants(path, spec.constant));
  const int crystals = std::ranges::min(*given | std::views::transform(&Constants::filled_crystals));
  if (crystals == crystal_count) {
    for (io::ConditionsEntry& entry : patched(nullptr, given, path))
      request.conditions.add(std::move(entry), request.range);
  } else {
    request.conditions.patch(spec.table_name, request.range,
                             [&](const io::ConditionsEntry* earlier) { return patched(earlier, given, path); });
  }
  if (crystals > 0 && crystals < crystal_count) {
    request.warn(fmt::format("{} gives {} crystals; the other {} keep their earlier values", path, crystals,
                             crystal_count - crystals));
  }
  if (spec.has_times() && given->front().times.empty())
    request.warn(fmt::format("{} has no times, so each crystal's p2 holds for every event", path));
}

void read_bunch_spacing(const TableSpec::Values& texts, const TableRequest& request) {
  Constants table(Constant::bunch_spacing);
  const Limits limits = table.spec().valid;
  const auto spacing = parse_number<std::uint32_t>(texts.front());
  if (!spacing || *spacing < limits.least || *spacing > limits.most) {
    throw InputError(fmt::format("{} '{}': give a whole number from {} to {}", table.spec().flag, texts.front(),
                                 limits.least, limits.most));
  }
  for (const auto part : {Subdetector::barrel, Subdetector::endcap})
    table.set(part, std::array{static_cast<float>(*spacing)});
  request.conditions.add(io::entry_of(table, fmt::format("{} ns", *spacing)), request.range);
}

bool is_lacking(Constant constant, const Tables& tables, const FedIds& /*feds*/) {
  const bool is_of_laser =
      constant == Constant::laser || constant == Constant::laser_reference || constant == Constant::laser_alpha;
  // The laser correction is off unless the user gives laser responses or linear corrections.
  const bool has_laser = is_given(Constant::laser, tables) || is_given(Constant::linear, tables);
  const io::ConditionsEntry& entry = tables[spec_of(constant).table_name];
  if (is_of_laser && !has_laser && !entry.is_gap) return false;
  // A status file that lists only the bad channels is complete.
  return entry.builtin || (constant != Constant::status && entry.has_column("builtin"));
}

std::optional<TimeSpan> times_of(Constant constant, const Tables& tables) {
  if (!is_given(constant, tables)) return std::nullopt;
  const Constants table = load(constant, tables);
  const auto sequence = table.sequence();
  // In CMS's database, a correction that never changes is a flat sequence with arbitrary times.
  if (!sequence || (!tables[table.spec().table_name].origin.tag.empty() && table.is_flat())) return std::nullopt;
  return TimeSpan{sequence->first - laser_grace_seconds, sequence->second + laser_grace_seconds};
}

}  // namespace

TableSpec describe_table(const ConstantSpec& spec) {
  TableSpec table{.name = std::string(spec.table_name),
                  .kind = spec.is_cms_default ? TableSpec::Kind::rule : TableSpec::Kind::stand_in,
                  .flag = {std::string(spec.flag), fmt::format("The ECAL's {}", spec.meaning)},
                  .read = std::bind_front(read_file, std::cref(spec)),
                  .make_builtin = [&spec] { return Constants(spec.constant).to_table(); },
                  .not_needed_for = {"ecal/digis", "ecal/errors"},
                  .is_lacking = std::bind_front(is_lacking, spec.constant),
                  .routes = routes_of(spec.constant)};
  if (spec.has_times()) table.times = std::bind_front(times_of, spec.constant);
  if (spec.constant == Constant::bunch_spacing) {
    table.flag.form = "N";
    table.flag.help =
        "The bunch spacing in ns (default: that of the run). Unless it is 25, the ECAL fits every second crossing";
    table.read = read_bunch_spacing;
  }
  return table;
}

bool is_given(Constant constant, const Tables& tables) { return !tables[spec_of(constant).table_name].builtin; }

Constants load(Constant constant, const Tables& tables) {
  return io::load_constants<Constants>(tables[spec_of(constant).table_name], constant);
}

}  // namespace fedreco::ecal
