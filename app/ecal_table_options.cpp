#include <fmt/format.h>

#include <ranges>

#include "detectors/ecal/table_files.hpp"
#include "io/store/constants_entry.hpp"
#include "table_options.hpp"

namespace fedreco::app {
namespace {

using ecal::Constant;

/// Each sequence holds from its start, or as soon as the one before no longer may.
std::vector<io::ConditionsEntry> patched(const io::ConditionsEntry* earlier, std::span<const ecal::Constants> given,
                                         const std::filesystem::path& path) {
  const Constant constant = given.front().spec().constant;
  auto before =
      earlier != nullptr ? io::load_constants<ecal::Constants>(*earlier, constant) : ecal::Constants(constant);
  if (earlier == nullptr || earlier->builtin) before.builtin_crystals.assign(ecal::crystal_count, 1);
  std::vector<io::ConditionsEntry> entries;
  std::int64_t end_of_last = 0;
  for (const ecal::Constants& filled : given) {
    ecal::Constants table = before;
    naming(path, [&] { table.patch(filled); });
    entries.push_back(io::entry_of(table, path.string()));
    if (const auto sequence = filled.sequence()) {
      entries.back().first_time = static_cast<std::uint32_t>(std::min(sequence->first, end_of_last));
      end_of_last = sequence->second + ecal::laser_grace_seconds + 1;
    }
  }
  return entries;
}

void add_constants(const std::filesystem::path& path, const ecal::ConstantSpec& spec, io::Conditions& conditions,
                   const io::Validity& range) {
  const std::vector<ecal::Constants> given = io::read_ecal_constants(path, spec.constant);
  const int crystals = std::ranges::min(given | std::views::transform(&ecal::Constants::filled_crystals));
  if (crystals == ecal::crystal_count) {
    for (io::ConditionsEntry& entry : patched(nullptr, given, path)) conditions.add(std::move(entry), range);
  } else {
    conditions.patch(spec.table_name, range,
                     [&](const io::ConditionsEntry* earlier) { return patched(earlier, given, path); });
  }
  if (crystals > 0 && crystals < ecal::crystal_count) {
    warn(fmt::format("{} gives {} crystals; the other {} keep their earlier values", path.string(), crystals,
                     ecal::crystal_count - crystals));
  }
  if (spec.has_times() && given.front().times.empty())
    warn(fmt::format("{} has no times, so each crystal's p2 holds for every event", path.string()));
}

class EcalTableOptions : public TableOptions {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("--ecal-map", map_, "The ECAL endcaps' electronics map: EEMap.txt");
    for (const ecal::ConstantSpec& spec : ecal::constant_specs()) {
      if (spec.constant == Constant::bunch_spacing) {
        arguments.integer(std::string(spec.flag), {25, 100'000}, spacing_,
                          "In ns (default: the run's); at any other than 25 the ECAL fits every second crossing");
      } else {
        arguments.file(std::string(spec.flag), files_.at(static_cast<std::size_t>(spec.constant)),
                       fmt::format("The ECAL's {}", spec.meaning));
      }
    }
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    auto all = files_;
    all.push_back(map_);
    return given(all);
  }

  void add_tables(io::Conditions& conditions, const io::Validity& range) const override {
    if (map_) conditions.add(io::ConditionsEntry::of(io::read_ecal_map(*map_), map_->string()), range);
    for (const ecal::ConstantSpec& spec : ecal::constant_specs()) {
      if (const auto& path = files_.at(static_cast<std::size_t>(spec.constant)))
        add_constants(*path, spec, conditions, range);
    }
    if (spacing_) {
      ecal::Constants table(Constant::bunch_spacing);
      for (const auto part : {ecal::Subdetector::barrel, ecal::Subdetector::endcap})
        table.set(part, std::array{static_cast<float>(*spacing_)});
      conditions.add(io::entry_of(table, fmt::format("{} ns", *spacing_)), range);
    }
  }

 private:
  std::optional<std::filesystem::path> map_;
  std::vector<std::optional<std::filesystem::path>> files_{ecal::constant_specs().size()};
  std::optional<int> spacing_;
};

}  // namespace

std::unique_ptr<TableOptions> make_ecal_table_options() { return std::make_unique<EcalTableOptions>(); }

}  // namespace fedreco::app
