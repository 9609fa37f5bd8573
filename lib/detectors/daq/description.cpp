#include "detectors/daq/description.hpp"

namespace fedreco::daq {

DetectorEntry describe() {
  DetectorEntry entry{.detector = Detector::other, .make_chain = make_chain};
  // The step does not list daq/errors, which every job makes because it also holds the records of `import`.
  entry.add_step({.name = "daq"}, {}, {});
  return entry;
}

}  // namespace fedreco::daq
