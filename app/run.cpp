#include "campaign/run.hpp"

#include <fmt/format.h>

#include "task_options.hpp"

namespace fedreco::app {
namespace {

class Run : public Command {
 public:
  Run() : Command("run", "Reconstruct raw files into one output file, alone or under mpirun or srun") {}

  void declare(Arguments& arguments) override {
    arguments.output(output_, "The output file to write");
    options_.declare(arguments);
    arguments.compression(deflate_level_);
  }

  [[nodiscard]] bool uses_all_ranks() const override { return true; }

  int execute(const campaign::World& world) override {
    campaign::Task task;
    world.together([&] { task = options_.task(); });
    const Backend backend(options_.threads(world));
    if (world.is_first()) print_backend(task.tuning);
    const campaign::RunSummary summary = campaign::run(world, task, output_, deflate_level_, warn);
    if (world.is_first()) print(summary, task.job, world.size());
    return exit_code::done;
  }

 private:
  void print(const campaign::RunSummary& summary, const campaign::Job& job, int ranks) const {
    fmt::print("Wrote {}\n", output_.path.string());
    for (std::size_t i = 0; i < summary.rows.names.size(); ++i) {
      const std::string& name = summary.rows.names[i];
      fmt::print("  {:<16}{:>12} rows{}\n", name, summary.rows.values[i], job.keeps(name) ? "" : ", not kept");
    }
    fmt::print("Time by step, summed over the ranks\n");
    print_step_times(summary.timers, summary.events);
    fmt::print("{} events in {} blocks on {} {} in {:.2f} s: {:.0f} events/s\n", summary.events, summary.blocks, ranks,
               ranks == 1 ? "rank" : "ranks", summary.seconds, static_cast<double>(summary.events) / summary.seconds);
  }

  TaskOptions options_;
  io::Destination output_;
  int deflate_level_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace fedreco::app
