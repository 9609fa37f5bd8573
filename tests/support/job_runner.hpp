#pragma once

#include <cmath>
#include <map>

#include "detectors/builtin_conditions.hpp"
#include "engine/engine.hpp"
#include "support/blocks.hpp"

namespace fedreco {

/// Returns every built-in table, valid for all runs.
inline io::Conditions builtin_conditions() { return load_conditions(std::nullopt); }

/// One step on fragments in memory, through the engine that `run` uses.
class JobRunner {
 public:
  JobRunner(JobConfig config, io::Conditions conditions, const Tuning& tuning, const EventKey& key = {{1, 1}})
      : config_(resolved(std::move(config))), conditions_(std::move(conditions)), engine_(config_, tuning) {
    engine_.use_conditions(conditions_, key);
  }

  [[nodiscard]] daq::Detector detector() const { return config_.active_steps().front().detector; }

  /// Stays valid as long as this object.
  BlockInput block(const std::vector<Fragments>& events, const std::vector<std::uint64_t>& times = {}) {
    BlockInput input;
    input[detector()] = make_block(events, pinned_);
    input.times = pinned_.copy_of(times);
    return input;
  }

  void process(const BlockInput& input) { results_ = engine_.process(input, timers); }

  /// Of the last block.
  [[nodiscard]] const CollectionBytes& operator[](std::string_view name) const {
    for (const CollectionBytes& collection : results_) {
      if (collection.name == name) return collection;
    }
    throw std::out_of_range(std::string(name));
  }

  template <class T>
  [[nodiscard]] std::vector<T> values(std::string_view name, std::string_view column, std::size_t event) const {
    const CollectionBytes& all = (*this)[name];
    return {all.values<T>(column).begin() + all.offsets[event], all.values<T>(column).begin() + all.offsets[event + 1]};
  }

  [[nodiscard]] std::vector<ErrorRecord> errors(std::string_view name, std::size_t event) const {
    const CollectionBytes& all = (*this)[name];
    std::vector<ErrorRecord> records;
    for (std::int64_t row = all.offsets[event]; row < all.offsets[event + 1]; ++row) {
      records.push_back({all.values<std::uint16_t>("fed")[row],
                         static_cast<ErrorType>(all.values<std::uint16_t>("type")[row]),
                         all.values<std::uint32_t>("detid")[row], all.values<std::uint32_t>("word")[row]});
    }
    return records;
  }

  /// The bytes of an event's rows, by column.
  [[nodiscard]] std::map<std::string, std::string> bytes(std::size_t event) const {
    std::map<std::string, std::string> all;
    for (const CollectionBytes& collection : results_) {
      for (const ColumnBytes& column : collection.columns) {
        const std::string_view whole(reinterpret_cast<const char*>(column.bytes.data()), column.bytes.size());
        const std::size_t size = column.info.row_bytes();
        all[collection.name + "/" + column.info.name] = whole.substr(
            collection.offsets[event] * size, (collection.offsets[event + 1] - collection.offsets[event]) * size);
      }
    }
    return all;
  }

  [[nodiscard]] bool is_all_finite() const {
    for (const CollectionBytes& collection : results_) {
      for (const ColumnBytes& column : collection.columns) {
        if (column.info.type != ValueType::of<float>()) continue;
        if (!std::ranges::all_of(values_in<float>(column.bytes), [](float value) { return std::isfinite(value); }))
          return false;
      }
    }
    return true;
  }

  Timers timers;

 private:
  static JobConfig resolved(JobConfig config) {
    config.resolve();
    return config;
  }

  JobConfig config_;
  io::Conditions conditions_;
  Engine engine_;
  Arena pinned_{Memory::pinned};
  std::vector<CollectionBytes> results_;
};

/// A job of one step that keeps everything.
inline JobConfig job_of(const std::string& step) {
  JobConfig config;
  config.steps = {step};
  config.keep = {"all"};
  return config;
}

}  // namespace fedreco
