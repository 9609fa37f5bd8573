#include "plan/step_times.hpp"

#include "io/text/json.hpp"

namespace fedreco {

StepTimes StepTimes::of_attributes(const io::h5::Attributes& root) {
  try {
    const io::Json json = io::Json::parse(io::h5::find_attribute<std::string>(root, "timing").value_or(""));
    StepTimes times{json.at("events"), {}};
    for (const auto& step : json.at("seconds").items()) times.seconds.add(step.key(), step.value());
    return times;
  } catch (const io::Json::exception&) {
    return {};
  }
}

io::h5::Attributes StepTimes::with(io::h5::Attributes root) const {
  io::Json json{{"events", events}, {"seconds", io::Json::object()}};
  for (std::size_t i = 0; i < seconds.names.size(); ++i) json["seconds"][seconds.names[i]] = seconds.values[i];
  root["timing"] = io::to_text(json);
  return root;
}

void StepTimes::add(const StepTimes& more) {
  events += more.events;
  seconds.add(more.seconds);
}

}  // namespace fedreco
