#include <fmt/format.h>

#include "campaign/builtin_conditions.hpp"
#include "command.hpp"
#include "core/text.hpp"
#include "io/pixel_tables.hpp"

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

class Conditions : public Command {
 public:
  Conditions()
      : Command("conditions", "Make a conditions file: the built-in tables, with the given ones in their place") {}

  void declare(Arguments& arguments) override {
    arguments.output(output_, "The conditions file to write");
    arguments.file("--base", base_, "Start from this conditions file instead");
    arguments.text("--runs", "A-B", runs_,
                   "Where the new tables hold (default: everywhere); an end is RUN or RUN:LUMI");
    arguments.file("--pixel-cabling", cabling_, "The pixel cabling: CSV or cablingMap.bin");
    arguments.file("--pixel-gains", gains_, "The pixel gains: gain.bin");
    arguments.choice("--pixel-gain-form", {"run2", "run3"}, gain_form_, "The form of --pixel-gains (default run2)");
    arguments.text("--pixel-thresholds", "LAYER1,OTHER", thresholds_,
                   "The least cluster charge in electrons (default 2000,4000; with run3 gains 4000,4000)");
    arguments.compression(deflate_level_);
  }

  int execute(const campaign::World& /*world*/) override {
    if (gain_form_ && !gains_) throw InputError("--pixel-gain-form needs --pixel-gains");
    const io::Validity validity = runs_ ? io::Validity::parse(*runs_) : io::Validity{};
    std::vector<std::filesystem::path> sources;
    for (const auto& source : {cabling_, gains_}) {
      if (source) sources.push_back(*source);
    }
    output_.check(sources);

    io::Conditions conditions = campaign::load_conditions(base_);
    const std::size_t first_new = base_ ? conditions.entries.size() : 0;
    add_pixel_tables(conditions.entries);
    for (io::ConditionsEntry& entry : std::span(conditions.entries).subspan(first_new)) entry.validity = validity;
    conditions.write(output_, deflate_level_);

    fmt::print("Wrote {}\n", output_.path.string());
    for (const io::ConditionsEntry& entry : io::Conditions::read(output_.path).entries) {
      fmt::print("  {:<18} runs {:<16} {}\n", entry.name, entry.validity.text(), entry.source);
    }
    return exit_code::done;
  }

 private:
  void add_pixel_tables(std::vector<io::ConditionsEntry>& entries) const {
    using io::ConditionsEntry;
    if (cabling_) {
      const pixel::Cabling cabling = io::read_pixel_cabling(*cabling_);
      constexpr std::size_t all_rocs = std::size_t{pixel::module_count} * pixel::module_rocs;
      if (cabling.rocs.size() < all_rocs) {
        warn(fmt::format("{} has {} of the {} ROCs; words from the others will be errors", cabling_->string(),
                         cabling.rocs.size(), all_rocs));
      }
      entries.push_back(ConditionsEntry::of(cabling, cabling_->string()));
    }
    if (gains_) {
      const auto form = gain_form_ == "run3" ? pixel::GainForm::run3 : pixel::GainForm::run2;
      entries.push_back(ConditionsEntry::of(io::read_pixel_gains(*gains_, form), gains_->string()));
      entries.push_back(ConditionsEntry::of(pixel::Thresholds::usual_with(form),
                                            "usual with " + gain_form_.value_or("run2") + " gains"));
    }
    if (thresholds_) entries.push_back(ConditionsEntry::of(parse_thresholds(*thresholds_), *thresholds_));
  }

  io::Destination output_;
  std::optional<std::filesystem::path> base_;
  std::optional<std::string> runs_;
  std::optional<std::filesystem::path> cabling_;
  std::optional<std::filesystem::path> gains_;
  std::optional<std::string> gain_form_;
  std::optional<std::string> thresholds_;
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_conditions() { return std::make_unique<Conditions>(); }

}  // namespace fedreco::app
