#include "detectors/chain.hpp"
#include "daq/collect_errors.hpp"

namespace fedreco {
namespace {

/// The fragments of no known detector are only checked.
class DaqChain : public Chain {
 public:
  void use_conditions(const ExecSpace& /*exec*/, const JobConfig& /*job*/, const Tables& /*tables*/,
                      Arena& /*memory*/) override {}

  void run(BlockContext& context, const daq::CheckedBlock& block) const override {
    context.timed("daq", [&] {
      daq::collect_errors(context.exec, daq::errors_name, block, daq::NoPayloadErrors{}, context.workspace);
    });
  }
};

}  // namespace

DetectorEntry daq_entry() {
  constexpr daq::Detector detector = daq::Detector::other;
  return {detector, {{"daq", detector, {}, {}}}, {}, [] { return std::make_unique<DaqChain>(); }};
}

}  // namespace fedreco
