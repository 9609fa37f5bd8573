#include "detectors/era_rules.hpp"

#include "io/text/json.hpp"

namespace fedreco {

std::string describe_choices(const JobConfig& config, const Tables& tables) {
  io::Json json{{"era", daq::name(tables.era())}};
  for (const Step& step : config.active_steps()) {
    if (step.add_era_choices != nullptr) step.add_era_choices(config, tables, json);
  }
  return io::to_text(json);
}

}  // namespace fedreco
