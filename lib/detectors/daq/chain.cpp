#include "detectors/chain.hpp"
#include "daq/collect_errors.hpp"
#include "detectors/daq/description.hpp"

namespace fedreco {
namespace {

/// Checks the fragments that belong to no known detector, and does not decode them.
class DaqChain : public Chain {
 public:
  void use_conditions(const ExecSpace& /*exec*/, const JobConfig& /*config*/, const Tables& /*tables*/,
                      TableCache& /*cache*/) override {}

  void run(BlockContext& context, const daq::CheckedBlock& block) override {
    context.timed("daq", [&] {
      daq::collect_errors(context.exec, daq::errors_name, block, daq::NoPayloadErrors{}, context.workspace);
    });
  }
};

}  // namespace

std::unique_ptr<Chain> daq::make_chain() { return std::make_unique<DaqChain>(); }

}  // namespace fedreco
