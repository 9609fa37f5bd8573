#include <fmt/format.h>

#include <set>

#include "io/constants_entry.hpp"
#include "io/hcal_tables.hpp"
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
    arguments.choice("--hcal-unit", {"adc", "fc"}, unit_,
                     "Of pedestals and widths whose file has no #U line (default adc)");
    arguments.choice("--hcal-sipm-shape", {"207", "208"}, shape_,
                     "The SiPMs' pulse: 207 for CMS's data, 208 for simulation (default)");
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    std::vector<std::filesystem::path> all = given({map_});
    for (const auto& paths : files_) all.insert(all.end(), paths.begin(), paths.end());
    return all;
  }

  void add_tables(io::Conditions& conditions, io::RunLumi at) const override {
    if (map_) conditions.entries.push_back(io::ConditionsEntry::of(io::read_hcal_map(*map_), map_->string()));
    if (shape_) conditions.entries.push_back(io::ConditionsEntry::of(hcal::SipmShape{std::stoi(*shape_)}, *shape_));
    for (const hcal::ConstantSpec& spec : hcal::constant_specs()) {
      const std::vector<std::string>& paths = files_.at(static_cast<std::size_t>(spec.constant));
      if (paths.empty()) continue;
      hcal::Constants table(spec.constant);
      if (const io::ConditionsEntry* earlier = conditions.holding_at(spec.table_name, at)) {
        table = io::load_constants<hcal::Constants>(*earlier, spec.constant);
      }
      const std::size_t first_new = table.detids.size();
      for (const std::string& path : paths) read(path, table);
      const std::string source = fmt::format("{}", fmt::join(paths, ", "));
      say_what_is_left(source, std::span(table.detids).subspan(first_new), conditions, at);
      conditions.entries.push_back(io::entry_of(table, source));
    }
  }

 private:
  std::vector<std::string>& files_of(const hcal::ConstantSpec& spec) {
    return files_.at(static_cast<std::size_t>(spec.constant));
  }

  void read(const std::string& path, hcal::Constants& table) const {
    const io::HcalFileContent content =
        io::read_hcal_constants(path, unit_ == "fc" ? io::ChargeUnit::fc : io::ChargeUnit::adc, table);
    if (table.spec().has_unit() && !content.unit && !unit_) {
      warn(fmt::format("{} has no #U line, so it is taken as ADC counts; give --hcal-unit to say which", path));
    }
  }

  /// Of the map's cells that give hits.
  static void say_what_is_left(const std::string& source, std::span<const std::uint32_t> given,
                               const io::Conditions& conditions, io::RunLumi at) {
    if (conditions.holding_at(hcal::ElectronicsMap::table_name, at) == nullptr) return;
    std::set<std::uint32_t> left;
    for (const std::uint32_t detid : conditions.get<hcal::ElectronicsMap>(at).detids) {
      const hcal::Subdetector part = hcal::subdetector_of(detid);
      if (part == hcal::Subdetector::barrel || part == hcal::Subdetector::endcap || part == hcal::Subdetector::forward)
        left.insert(detid);
    }
    for (const std::uint32_t detid : given) left.erase(detid);
    if (!left.empty())
      warn(fmt::format("{} gives {} rows; {} cells of HB, HE and HF keep their earlier values", source, given.size(),
                       left.size()));
  }

  std::optional<std::filesystem::path> map_;
  std::vector<std::vector<std::string>> files_{hcal::constant_specs().size()};
  std::optional<std::string> unit_;
  std::optional<std::string> shape_;
};

}  // namespace

std::unique_ptr<TableOptions> make_hcal_table_options() { return std::make_unique<HcalTableOptions>(); }

}  // namespace fedreco::app
