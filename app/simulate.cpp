#include <fmt/format.h>

#include <limits>

#include "command.hpp"
#include "io/store/raw_writer.hpp"
#include "sim/simulator.hpp"

namespace fedreco::app {
namespace {

class Simulate : public Command {
 public:
  Simulate()
      : Command("simulate",
                "Simulate collisions in the built-in detector, and write the raw data that its FEDs would send",
                {"simulate --events 200 --pileup 50 -o raw.h5", "simulate --process dijet --events 200 -o raw.h5",
                 "simulate --era run1 --events 200 -o raw.h5"}) {}

  void declare(Arguments& arguments) override {
    arguments.output(output_, "The raw file to write");
    arguments.integer("--events", {0, 1'000'000'000'000}, events_, "The number of events");
    arguments.require_last();
    arguments.choice("--era", {"run1"}, era_, "Simulate the detector of Run 1, and not that of Run 3");
    arguments.choice("--process", {"photon", "dijet"}, process_,
                     "Add a collision with two photons of 20 to 200 GeV in pT, or with two jets of 50 to 500 GeV");
    arguments.real("--pileup", {0, 2000}, pileup_,
                   "The mean number of collisions per event (default 60, and 12 for run1)");
    arguments.integer("--seed", {0, std::numeric_limits<std::uint64_t>::max()}, settings_.seed,
                      "The random seed (default 1)");
    arguments.integer("--run", {0, 0xFFFFFFFF}, run_, "The run number (default 1, and 170000 for run1)");
    arguments.compression(deflate_level_);
  }

  int execute(const World& /*world*/) override {
    constexpr double run1_pileup = 12;
    constexpr std::uint32_t run_of_2011 = 170'000;
    settings_.is_run1 = era_.has_value();
    settings_.run = run_.value_or(settings_.is_run1 ? run_of_2011 : settings_.run);
    settings_.pileup = pileup_.value_or(settings_.is_run1 ? run1_pileup : settings_.pileup);
    if (process_) settings_.process = process_ == "photon" ? sim::Process::photon : sim::Process::dijet;
    io::RawWriter writer(output_, {}, deflate_level_);
    const sim::Simulator simulator(settings_);
    std::uint64_t digis = 0;
    for (std::uint64_t index = 0; index < events_; ++index) {
      const sim::SimulatedEvent event = simulator.event(index);
      writer.append(event.raw);
      for (const CollectionBytes& truth : event.truth()) writer.append_truth(truth);
      digis += event.pixels.pixels.size();
    }
    writer.publish("simulate", fmt::format(R"({{"pileup": {}, "seed": {}{}{}}})", settings_.pileup, settings_.seed,
                                           settings_.is_run1 ? R"(, "era": "run1")" : "",
                                           process_ ? fmt::format(R"(, "process": "{}")", *process_) : ""));
    fmt::print("Simulated {} events at pile-up {} into {}: {} pixel digis per event\n", events_, settings_.pileup,
               output_.path.string(), digis / std::max<std::uint64_t>(events_, 1));
    return exit_code::done;
  }

 private:
  io::Destination output_;
  std::uint64_t events_ = 0;
  std::optional<std::string> era_;
  std::optional<std::string> process_;
  std::optional<double> pileup_;
  std::optional<std::uint32_t> run_;
  sim::Settings settings_;
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_simulate() { return std::make_unique<Simulate>(); }

}  // namespace fedreco::app
