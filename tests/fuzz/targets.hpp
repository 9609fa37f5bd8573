#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace fedreco::fuzz {

using Input = std::vector<std::byte>;

/// A parser under test. `run` takes any bytes, and throws if a rule is broken.
struct Target {
  std::string name;
  std::function<void(Bytes)> run;
  std::function<std::vector<Input>()> seeds;
};

std::vector<Target> detector_targets();
std::vector<Target> file_targets();
Target conddb_target();

inline std::vector<Target> all_targets() {
  std::vector<Target> targets = detector_targets();
  for (Target& target : file_targets()) targets.push_back(std::move(target));
  targets.push_back(conddb_target());
  return targets;
}

inline void require(bool holds, const std::string& rule) {
  if (!holds) throw std::logic_error(rule);
}

}  // namespace fedreco::fuzz
