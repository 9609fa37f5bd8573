#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "core/runtime/timers.hpp"

namespace fedreco::benchmark {

/// Collects measurements over several rounds. fedreco and its baseline both run in each round, so that a busy machine
/// slows them equally.
class Rounds {
 public:
  void add(const std::string& name, double value) {
    if (!values_.contains(name)) names_.push_back(name);
    values_[name].push_back(value);
  }

  void print() {
    for (const std::string& name : names_) {
      std::vector<double>& values = values_[name];
      std::ranges::sort(values);
      fmt::print("  {:<58}{:>9.3f}   ({:.3f} to {:.3f})\n", name, values[values.size() / 2], values.front(),
                 values.back());
    }
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::vector<double>> values_;
};

inline double seconds_in(const Timers& timers, std::string_view name) {
  return timers.values.at(std::ranges::find(timers.names, name) - timers.names.begin());
}

/// Each benchmark prints its measurements, and returns whether fedreco's results agree with the baseline's.
bool run_ecal(int rounds);
bool run_hcal(int rounds);
bool run_calo(int rounds);
bool run_batched_algebra(int rounds);
bool run_sparse_algebra(int rounds);
bool run_host_rates(int rounds);

}  // namespace fedreco::benchmark
