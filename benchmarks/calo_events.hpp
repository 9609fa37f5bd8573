#pragma once

#include "calo/results.hpp"
#include "sim/simulator.hpp"
#include "support/job_runner.hpp"

namespace fedreco::benchmark {

/// Simulated events at pile-up 60, and an engine that runs every step on them.
class CaloEvents {
 public:
  explicit CaloEvents(std::size_t count) : runner(JobConfig{}, builtin_conditions(), {}) {
    const sim::Simulator simulator({});
    const daq::FedAssignment assignment;
    for (std::size_t event = 0; event < count; ++event) {
      for (const daq::Detector detector : daq::detectors) shares_[detector].emplace_back();
      for (const daq::RawFragment& fragment : simulator.event(event).raw.fragments)
        shares_[assignment.detector_of(fragment)].back().push_back(fragment);
    }
    for (const auto& [detector, share] : shares_) input[detector] = make_block(share, pinned_);
    runner.process(input);
    runner.process(input);
    for (std::size_t event = 0; event < count; ++event) {
      ecal.push_back(hits_of("ecal/rechits", event));
      hcal.push_back(hits_of("hcal/rechits", event));
    }
  }

  JobRunner runner;
  BlockInput input;
  std::vector<calo::EventHits> ecal;
  std::vector<calo::EventHits> hcal;

 private:
  [[nodiscard]] calo::EventHits hits_of(std::string_view name, std::size_t event) const {
    const CollectionBytes& all = runner[name];
    calo::EventHits hits;
    for (auto row = all.offsets[event]; row < all.offsets[event + 1]; ++row) {
      hits.push_back({all.values<std::uint32_t>("detid")[row], all.values<float>("energy")[row],
                      all.values<float>("time")[row], all.values<std::uint32_t>("flags")[row]});
    }
    return hits;
  }

  std::map<daq::Detector, std::vector<Fragments>> shares_;
  Arena pinned_{Memory::pinned};
};

}  // namespace fedreco::benchmark
