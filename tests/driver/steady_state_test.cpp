#include <map>

#include "core/execution.hpp"
#include "detectors/builtin_conditions.hpp"
#include "engine/engine.hpp"
#include "sim/simulator.hpp"
#include "support/blocks.hpp"
#include "support/schedules.hpp"

namespace fedreco {
namespace {

namespace tools = Kokkos::Tools::Experimental;

/// What Kokkos's profiling hooks report while a function runs.
struct Activity {
  std::vector<std::string> kernels;
  std::vector<std::string> allocations;
  std::vector<std::string> global_fences;
  std::vector<std::string> waits;
  int copies = 0;

  template <class Function>
  static Activity of(Function function) {
    static Activity seen;
    seen = {};
    const auto kernel = [](const char* label, std::uint32_t, std::uint64_t*) { seen.kernels.emplace_back(label); };
    const auto memory = [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
      // Kokkos asks CUDA for 0 bytes at every launch of teams.
      if (bytes > 0) seen.allocations.emplace_back(label);
    };
    const tools::EventSet before = tools::get_callbacks();
    tools::set_begin_parallel_for_callback(kernel);
    tools::set_begin_parallel_reduce_callback(kernel);
    tools::set_begin_parallel_scan_callback(kernel);
    tools::set_allocate_data_callback(memory);
    tools::set_deallocate_data_callback(memory);
    tools::set_begin_deep_copy_callback(
        [](auto, const char*, const void*, auto, const char*, const void*, std::uint64_t) { ++seen.copies; });
    tools::set_begin_fence_callback([](const char* label, std::uint32_t device, std::uint64_t*) {
      // Kokkos fences around each hook, which it would not do without them.
      if (std::string_view(label).starts_with("Kokkos::Tools::")) return;
      if (std::string_view(label).starts_with("fedreco::") || on_gpu) seen.waits.emplace_back(label);
      // The instance is in the low bits; 0 stands for the whole device.
      if (tools::identifier_from_devid(device).instance_id == 0) seen.global_fences.emplace_back(label);
    });
    function();
    tools::set_callbacks(before);
    return seen;
  }
};

using Labels = std::vector<std::string>;

/// The lane schedule finds tracks in parts of one event per thread. This checks that every part launches the same
/// kernels, and leaves those of one part.
Labels with_one_part(Labels kernels, int events) {
  const auto finds_tracks = [](const std::string& label) {
    return label.starts_with("fedreco::tracking::links::") || label.starts_with("fedreco::tracking::tracks::");
  };
  const int threads = ExecSpace().concurrency();
  const auto begin = std::ranges::find_if(kernels, finds_tracks);
  const auto end = std::find_if_not(begin, kernels.end(), finds_tracks);
  const auto second = begin + (end - begin) / ((events + threads - 1) / threads);
  EXPECT_TRUE(std::equal(second, end, begin));
  kernels.erase(second, end);
  return kernels;
}

class SteadyState : public ScheduleTest {
 protected:
  void SetUp() override {
    JobConfig config;
    config.keep = {"all"};
    config.resolve();
    Tuning tuning = GetParam();
    tuning.poison_buffers = false;
    engine_ = std::make_unique<Engine>(config, tuning);
  }

  /// Simulated events, each with damaged fragments, so that every kernel has work.
  BlockInput block(int events) {
    const sim::Simulator simulator({.pileup = 3, .is_run1 = era_ == daq::Era::run1});
    engine_->use_conditions(conditions_, {.at = {1, 1}, .simulated_era = era_});
    const daq::FedAssignment assignment;
    std::map<daq::Detector, std::vector<Fragments>> shares;
    for (const daq::Detector detector : daq::detectors) shares[detector].resize(events);
    for (int event = 0; event < events; ++event) {
      Fragments fragments = simulator.event(event).raw.fragments;
      fragments.push_back(daq::make_fragment(50, {}, {}));
      for (std::size_t i = 0; i < fragments.size(); ++i) {
        const bool damaged = i % 10 == 0 || i + 1 == fragments.size();
        shares[assignment.detector_of(fragments[i])][event].push_back(
            flipped(fragments[i], -1, damaged ? 1U << 16U : 0));
      }
    }
    BlockInput input;
    for (const auto& [detector, share] : shares) input[detector] = make_block(share, pinned_);
    return input;
  }

  Activity process(const BlockInput& input) {
    return Activity::of([&] {
      engine_->use_conditions(conditions_, {.at = {1, 2}, .simulated_era = era_});
      engine_->process(input, timers_);
    });
  }

  void expect_steady_state(daq::Era era);

 private:
  io::Conditions conditions_ = load_conditions(std::nullopt);
  daq::Era era_ = daq::Era::none;
  Arena pinned_{Memory::pinned};
  std::unique_ptr<Engine> engine_;
  Timers timers_;
};

void SteadyState::expect_steady_state(daq::Era era) {
  era_ = era;
  const BlockInput small = block(2);
  const BlockInput large = block(12);
  EXPECT_FALSE(process(large).allocations.empty());
  process(large);

  const Activity few = process(small);
  const Activity many = process(large);
  for (const Activity& activity : {few, many}) {
    EXPECT_EQ(activity.allocations, Labels{});
    EXPECT_EQ(activity.global_fences, Labels{});
  }
  EXPECT_EQ(many.copies, few.copies);
  EXPECT_GE(many.kernels.size(), 10);
  EXPECT_FALSE(many.waits.empty());
  if (GetParam().schedule == Schedule::lanes) {
    EXPECT_EQ(with_one_part(many.kernels, 12), with_one_part(few.kernels, 2));
  } else {
    EXPECT_EQ(many.kernels, few.kernels);
    EXPECT_LE(many.waits.size(), 12) << testing::PrintToString(many.waits);
  }
  for (const std::string& label : many.kernels) EXPECT_TRUE(label.starts_with("fedreco::")) << label;
}

TEST_P(SteadyState, ABlockAllocatesNothingFencesNoDeviceAndLaunchesAFixedNumberOfLabelledKernels) {
  expect_steady_state(daq::Era::none);
}

TEST_P(SteadyState, TheSameHoldsInRun1) { expect_steady_state(daq::Era::run1); }

FEDRECO_ON_EVERY_SCHEDULE(SteadyState);

TEST(ProfilingHooks, TellAGlobalFenceFromAnInstancesOwn) {
  EXPECT_FALSE(Activity::of([] { Kokkos::fence("global"); }).global_fences.empty());
  EXPECT_EQ(Activity::of([] { Kokkos::DefaultExecutionSpace().fence("own"); }).global_fences, Labels{});
}

}  // namespace
}  // namespace fedreco
