#include <fmt/format.h>

#include "io/constants_entry.hpp"
#include "io/ecal_tables.hpp"
#include "table_options.hpp"

namespace fedreco::app {
namespace {

using ecal::Constant;

/// Three points without their times cannot be interpolated.
void keep_middle_point(ecal::Constants& table) {
  for (int crystal = 0; crystal < ecal::crystal_count; ++crystal) {
    const float middle = table.of(crystal)[1];
    table.set(crystal, std::array{middle, middle, middle});
  }
  table.times = ecal::placeholder_times();
}

class EcalTableOptions : public TableOptions {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("--ecal-map", map_, "The ECAL endcaps' electronics map: EEMap.txt");
    for (const ecal::ConstantSpec& spec : ecal::constant_specs()) {
      if (spec.constant == Constant::bunch_spacing) {
        arguments.integer(std::string(spec.flag), {25, 100'000}, spacing_,
                          "In ns (default 25); at any other the ECAL fits every second crossing");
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

  void add_tables(io::Conditions& conditions, io::RunLumi at) const override {
    if (map_) conditions.entries.push_back(io::ConditionsEntry::of(io::read_ecal_map(*map_), map_->string()));
    const auto add = [&](const ecal::Constants& table, const std::string& source) {
      conditions.entries.push_back(io::entry_of(table, source));
    };
    for (const ecal::ConstantSpec& spec : ecal::constant_specs()) {
      const auto& path = files_.at(static_cast<std::size_t>(spec.constant));
      if (!path) continue;
      ecal::Constants table(spec.constant);
      if (const io::ConditionsEntry* earlier = conditions.holding_at(spec.table_name, at)) {
        table = io::load_constants<ecal::Constants>(*earlier, spec.constant);
      }
      read(*path, table);
      add(table, path->string());
    }
    if (spacing_) {
      ecal::Constants table(Constant::bunch_spacing);
      for (const auto part : {ecal::Subdetector::barrel, ecal::Subdetector::endcap})
        table.set(part, std::array{static_cast<float>(*spacing_)});
      add(table, fmt::format("{} ns", *spacing_));
    }
  }

 private:
  static void read(const std::filesystem::path& path, ecal::Constants& table) {
    const io::EcalFileContent content = io::read_ecal_constants(path, table);
    if (content.crystals < ecal::crystal_count) {
      warn(fmt::format("{} gives {} crystals; the other {} keep their earlier values", path.string(), content.crystals,
                       ecal::crystal_count - content.crystals));
    }
    if (table.spec().has_times() && !content.has_times) {
      warn(fmt::format("{} has no times, so each crystal's p2 holds for every event", path.string()));
      keep_middle_point(table);
    }
  }

  std::optional<std::filesystem::path> map_;
  std::vector<std::optional<std::filesystem::path>> files_{ecal::constant_specs().size()};
  std::optional<int> spacing_;
};

}  // namespace

std::unique_ptr<TableOptions> make_ecal_table_options() { return std::make_unique<EcalTableOptions>(); }

}  // namespace fedreco::app
