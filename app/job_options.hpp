#pragma once

#include "command.hpp"
#include "core/runtime/timers.hpp"
#include "plan/plan.hpp"

namespace fedreco::app {

/// The arguments that `run` and `bench` share.
class JobOptions {
 public:
  void declare(Arguments& arguments);

  [[nodiscard]] io::Inputs inputs(const World& world, const std::filesystem::path& output = {}) const;
  /// The conditions and the job file, if they were given.
  [[nodiscard]] io::Paths side_files() const;
  /// The settings of the job file, overridden by the flags of the command line.
  [[nodiscard]] Job job(const World& world, const io::Inputs& inputs) const;
  /// Starts Kokkos, with this rank's threads or GPU. Then it checks the columns that the job names, which only an
  /// engine knows.
  [[nodiscard]] std::unique_ptr<Backend> start_backend(const World& world, const Job& job) const;

 private:
  [[nodiscard]] int threads(const World& world) const;
  /// If only the job file can be at fault, an error of `check` gets its name.
  void blaming_job_file(const std::function<void()>& check) const;

  Job job_;
  std::optional<std::filesystem::path> job_file_;
  std::vector<std::string> steps_;
  std::vector<std::string> keep_;
  std::vector<std::string> cut_;
  std::vector<std::string> select_;
  std::vector<std::string> assign_;
  bool simulated_ = false;
  bool no_crc_ = false;
  std::optional<std::string> schedule_;
  std::optional<int> threads_;
  std::optional<std::string> memory_;
};

/// Leaves out the steps that lack tables, and refuses a job that has nothing to do. Returns the picked events that no
/// input has. Every rank calls it.
std::vector<std::string> fit_to_inputs(const World& world, Job& job, io::Shard shard = {});

std::string schedule_name(const Tuning& tuning);
void print_backend(const Tuning& tuning);
void print_step_times(const Timers& timers, std::size_t events);

}  // namespace fedreco::app
