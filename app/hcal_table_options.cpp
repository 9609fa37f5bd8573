#include <fmt/format.h>

#include "detectors/hcal/table_files.hpp"
#include "io/store/constants_entry.hpp"
#include "table_options.hpp"

namespace fedreco::app {
namespace {

class HcalTableOptions : public TableOptions {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("--hcal-emap", map_, "The HCAL electronics map");
    for (const hcal::ConstantSpec& spec : hcal::constant_specs()) {
      arguments.texts(std::string(spec.flag), "FILE", files_of(spec),
                      fmt::format("The HCAL's {}; may be given again for more cells", spec.meaning));
    }
    arguments.choice("--hcal-unit", {"adc", "fc"}, unit_, "Of pedestals and widths whose file has no #U line");
    arguments.choice("--hcal-sipm-shape", {"207", "208"}, shape_,
                     "The SiPMs' pulse: 207 (default on CMS's data) or 208 (on simulation)");
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    std::vector<std::filesystem::path> all = given({map_});
    for (const auto& paths : files_) all.insert(all.end(), paths.begin(), paths.end());
    return all;
  }

  void add_tables(io::Conditions& conditions, const io::Validity& range) const override {
    if (map_) {
      const auto [map, odd_rows] = io::read_hcal_map(*map_);
      if (!odd_rows.empty())
        warn(
            fmt::format("{} odd rows are of channels that give no hit, such as {}", odd_rows.size(), odd_rows.front()));
      conditions.add(io::ConditionsEntry::of(map, map_->string()), range);
    }
    if (shape_) conditions.add(io::ConditionsEntry::of(hcal::SipmShape{std::stoi(*shape_)}, *shape_), range);
    for (const hcal::ConstantSpec& spec : hcal::constant_specs()) {
      const std::vector<std::string>& paths = files_.at(static_cast<std::size_t>(spec.constant));
      if (paths.empty()) continue;
      hcal::Constants given(spec.constant);
      for (const std::string& path : paths) read(path, given);
      const std::string source = fmt::format("{}", fmt::join(paths, ", "));
      say_what_is_left(source, given, conditions.holding_at(hcal::ElectronicsMap::table_name, range.first));
      conditions.patch(spec.table_name, range, [&](const io::ConditionsEntry* earlier) {
        auto table = earlier != nullptr ? io::load_constants<hcal::Constants>(*earlier, spec.constant)
                                        : hcal::Constants(spec.constant);
        table.patch(given);
        return std::vector{io::entry_of(table, source)};
      });
    }
  }

 private:
  std::vector<std::string>& files_of(const hcal::ConstantSpec& spec) {
    return files_.at(static_cast<std::size_t>(spec.constant));
  }

  void read(const std::string& path, hcal::Constants& table) const {
    const io::ChargeUnit unit = unit_ == "fc" ? io::ChargeUnit::fc : io::ChargeUnit::adc;
    if (io::read_hcal_constants(path, unit_ ? std::optional(unit) : std::nullopt, table))
      warn(fmt::format("{} has no #U line; its HF cells show that it is in ADC counts", path));
  }

  static void say_what_is_left(const std::string& source, const hcal::Constants& given,
                               const io::ConditionsEntry* map) {
    const std::size_t left = map == nullptr ? 0 : given.cells_without_row(map->as<hcal::ElectronicsMap>());
    if (left == 0) return;
    warn(fmt::format("{} gives {} rows; {} cells of HB, HE and HF keep their earlier values", source,
                     given.detids.size(), left));
  }

  std::optional<std::filesystem::path> map_;
  std::vector<std::vector<std::string>> files_{hcal::constant_specs().size()};
  std::optional<std::string> unit_;
  std::optional<std::string> shape_;
};

}  // namespace

std::unique_ptr<TableOptions> make_hcal_table_options() { return std::make_unique<HcalTableOptions>(); }

}  // namespace fedreco::app
