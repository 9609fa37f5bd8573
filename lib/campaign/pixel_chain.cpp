#include "campaign/chain.hpp"
#include "pixel/collections.hpp"
#include "pixel/reconstruct.hpp"
#include "sim/pixel_detector.hpp"

namespace fedreco::campaign {
namespace {

using namespace pixel;

class PixelChain : public Chain {
 public:
  void use_conditions(const ExecSpace& exec, const Job& job, const io::Conditions& conditions, io::RunLumi at,
                      Arena& memory) override {
    conditions_ = upload(exec, conditions.get<Cabling>(at), conditions.get<Gains>(at), conditions.get<Thresholds>(at),
                         job.pixel, memory);
  }

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    context.timed("pixel", [&] {
      reconstruct(context.exec, block, conditions_, context.job.keeps(Digis::name), context.workspace);
    });
  }

 private:
  DeviceConditions conditions_;
};

}  // namespace

DetectorEntry pixel_entry() {
  using Kind = BuiltinTable::Kind;
  constexpr daq::Detector detector = daq::Detector::pixel;
  return {detector,
          {{"pixel",
            detector,
            {Digis::name, Clusters::name, Modules::name, errors_name},
            table_names<Cabling, Gains, Thresholds>()}},
          {BuiltinTable::of(Kind::map, "--pixel-cabling", sim::pixel_cabling),
           BuiltinTable::of(Kind::calibration, "--pixel-gains", sim::pixel_gains),
           BuiltinTable::of<Thresholds>(Kind::cms_default, "--pixel-thresholds", [] { return Thresholds{}; })},
          [] { return std::make_unique<PixelChain>(); }};
}

}  // namespace fedreco::campaign
