#include <fmt/format.h>

#include "core/text.hpp"
#include "detectors/pixel/geometry_file.hpp"
#include "detectors/pixel/table_files.hpp"
#include "table_options.hpp"

namespace fedreco::app {
namespace {

pixel::Thresholds parse_thresholds(const std::string& text) {
  const auto parts = split(text, ",");
  const auto layer1 = parse_number<std::uint32_t>(parts.front());
  const auto other = parse_number<std::uint32_t>(parts.back());
  if (parts.size() == 2 && layer1 && other) return {*layer1, *other};
  throw InputError(
      fmt::format("--pixel-thresholds '{}': give two whole numbers of electrons, such as 2000,4000", text));
}

tracking::BeamSpot parse_beam_spot(const std::string& text) {
  return naming(fmt::format("--beam-spot '{}'", text), [&] {
    const auto parts = split(text, ",");
    tracking::BeamSpot spot;
    for (std::size_t axis = 0; axis < spot.position.size(); ++axis) {
      const auto value = parts.size() == spot.position.size() ? parse_number<float>(parts[axis]) : std::nullopt;
      if (!value) throw InputError("give three numbers in cm, such as 0.01,0.04,-0.3");
      spot.position[axis] = *value;
    }
    spot.validate();
    return spot;
  });
}

tracking::Field parse_field(const std::string& text) {
  return naming(fmt::format("--field '{}'", text), [&] {
    const auto tesla = parse_number<double>(trim(text));
    if (!tesla) throw InputError("give a number in tesla, such as 3.8");
    const tracking::Field field{*tesla};
    field.validate();
    return field;
  });
}

class PixelTableOptions : public TableOptions {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("--pixel-cabling", cabling_, "The pixel cabling: CSV or cablingMap.bin");
    arguments.file("--pixel-gains", gains_, "The pixel gains: gain.bin");
    arguments.choice("--pixel-gain-form", {"run2", "run3"}, gain_form_,
                     "The form of --pixel-gains (default: the era's)");
    arguments.text("--pixel-thresholds", "LAYER1,OTHER", thresholds_,
                   "The least cluster charge in electrons (default: the era's)");
    arguments.file("--pixel-geometry", geometry_, "The pixel modules' places and errors: CSV or cpefast.bin");
    arguments.text("--beam-spot", "X,Y,Z", beam_spot_, "The beam spot in cm (default 0,0,0)");
    arguments.text("--field", "TESLA", field_, "The field along +z in the pixel detector (default 3.8112024)");
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    return given({cabling_, gains_, geometry_});
  }

  void add_tables(io::Conditions& conditions, const io::Validity& range) const override {
    if (gain_form_ && !gains_) throw InputError("--pixel-gain-form needs --pixel-gains");
    using io::ConditionsEntry;
    if (cabling_) {
      const pixel::Cabling cabling = io::read_pixel_cabling(*cabling_);
      constexpr std::size_t all_rocs = std::size_t{pixel::module_count} * pixel::module_rocs;
      if (cabling.rocs.size() < all_rocs) {
        warn(fmt::format("{} has {} of the {} ROCs; words from the others will be errors", cabling_->string(),
                         cabling.rocs.size(), all_rocs));
      }
      conditions.add(ConditionsEntry::of(cabling, cabling_->string()), range);
    }
    if (gains_) {
      const pixel::StatedGainForm stated{gain_form_ == "run3" ? pixel::GainForm::run3 : pixel::GainForm::run2};
      const auto gains = io::read_pixel_gains(*gains_, gain_form_ ? std::optional(stated.form) : std::nullopt);
      conditions.add(ConditionsEntry::of(gains, gains_->string()), range);
      conditions.add(ConditionsEntry::of(stated, gain_form_.value_or("built-in"), !gain_form_), range);
    }
    if (thresholds_) conditions.add(ConditionsEntry::of(parse_thresholds(*thresholds_), *thresholds_), range);
    if (geometry_) conditions.add(ConditionsEntry::of(io::read_pixel_geometry(*geometry_), geometry_->string()), range);
    if (beam_spot_) conditions.add(ConditionsEntry::of(parse_beam_spot(*beam_spot_), *beam_spot_), range);
    if (field_) conditions.add(ConditionsEntry::of(parse_field(*field_), *field_), range);
  }

 private:
  std::optional<std::filesystem::path> cabling_;
  std::optional<std::filesystem::path> gains_;
  std::optional<std::string> gain_form_;
  std::optional<std::string> thresholds_;
  std::optional<std::filesystem::path> geometry_;
  std::optional<std::string> beam_spot_;
  std::optional<std::string> field_;
};

}  // namespace

std::unique_ptr<TableOptions> make_pixel_table_options() { return std::make_unique<PixelTableOptions>(); }

}  // namespace fedreco::app
