#include "commands/bench.hpp"

#include <fmt/format.h>

#include "io/text/json.hpp"
#include "job_options.hpp"
#include "plan/build_info.hpp"

namespace fedreco::app {
namespace {

io::Json to_json(const BenchResult& result, const Job& job) {
  const auto events = static_cast<double>(result.events);
  io::Json json{{"events_per_second", events / result.seconds},
                {"events", result.events},
                {"seconds", result.seconds},
                {"events_loaded", result.events_loaded},
                {"block_events", job.events_per_block()},
                {"streams", result.streams},
                {"build", build_info()},
                {"device", Backend::device()},
                {"schedule", schedule_name(job.tuning)},
                {"check_crc", job.config.check_crc}};
  for (std::size_t i = 0; i < result.timers.names.size(); ++i) {
    json["ms_per_event"][result.timers.names[i]] = 1e3 * result.timers.values[i] / events;
  }
  for (std::size_t i = 0; i < result.rows.names.size(); ++i) json["rows"][result.rows.names[i]] = result.rows.values[i];
  return json;
}

class Bench : public Command {
 public:
  Bench()
      : Command("bench", "Measure the speed of the reconstruction, without the time to read and write files",
                {"bench raw.h5 --steps pixel --seconds 10"}) {}

  void declare(Arguments& arguments) override {
    options_.declare(arguments);
    arguments.real("--seconds", {0, 86400}, seconds_, "Measure for this many seconds");
    arguments.flag("--json", json_, "Print the results as JSON");
  }

  int execute(const World& world) override {
    Job job = options_.job(world, options_.inputs(world));
    if (job.inputs.size() > 1) throw InputError("bench takes one raw file");
    const auto backend = options_.start_backend(world, job);
    fit_to_inputs(world, job);
    if (!json_) print_backend(job.tuning);
    const BenchResult result = bench(job, seconds_, warn);
    if (json_) {
      fmt::print("{}\n", io::to_text(to_json(result, job), 2));
    } else {
      print_step_times(result.timers, result.events);
      fmt::print("{} events ({} distinct) in {:.2f} s: {:.0f} events/s\n", result.events, result.events_loaded,
                 result.seconds, static_cast<double>(result.events) / result.seconds);
    }
    return exit_code::done;
  }

 private:
  JobOptions options_;
  double seconds_ = 3;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_bench() { return std::make_unique<Bench>(); }

}  // namespace fedreco::app
