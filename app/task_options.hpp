#pragma once

#include "campaign/plan.hpp"
#include "campaign/timers.hpp"
#include "command.hpp"

namespace fedreco::app {

/// The arguments that `run` and `bench` share.
class TaskOptions {
 public:
  void declare(Arguments& arguments);

  [[nodiscard]] io::Inputs inputs(const campaign::World& world, const std::filesystem::path& output = {}) const;
  /// The conditions and the job file, if they were given.
  [[nodiscard]] io::Paths side_files() const;
  /// The job file's settings, with those of the command line in their place.
  [[nodiscard]] campaign::Task task(const campaign::World& world, const io::Inputs& inputs) const;
  /// Starts Kokkos, with this rank's threads or GPU.
  [[nodiscard]] std::unique_ptr<Backend> start_backend(const campaign::World& world) const;

 private:
  [[nodiscard]] int threads(const campaign::World& world) const;

  campaign::Task task_;
  std::optional<std::filesystem::path> job_file_;
  std::vector<std::string> steps_;
  std::vector<std::string> keep_;
  bool no_crc_ = false;
  std::optional<std::string> schedule_;
  std::optional<int> threads_;
  std::optional<std::string> memory_;
};

/// See campaign::leave_out_steps and campaign::expect_work. Every rank calls it.
void fit_to_inputs(const campaign::World& world, campaign::Task& task);

std::string schedule_name(const Tuning& tuning);
void print_backend(const Tuning& tuning);
void print_step_times(const campaign::Timers& timers, std::size_t events);

}  // namespace fedreco::app
