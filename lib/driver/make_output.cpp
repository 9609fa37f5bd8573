#include "driver/make_output.hpp"

#include <fmt/format.h>

#include <random>

#include "driver/resume.hpp"
#include "driver/stop_signal.hpp"
#include "plan/step_times.hpp"
#include "plan/survey.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

std::size_t events_in(const PartIndex& index) {
  std::size_t events = 0;
  for (const StoredBlock& block : index.blocks) events += block.events.count;
  return events;
}

StepTimes times_of(const RankContext& context) {
  StepTimes times;
  for (const Stream& stream : context.streams) times.add({stream.counters().events, stream.counters().timers});
  return times;
}

/// Makes one output, starting from its checkpoint if there is one. In one attempt, the ranks compute and assemble until
/// the output is finished or they must stop. After a bad input or a damaged part, a new attempt follows.
class OutputBuilder {
 public:
  OutputBuilder(const World& world, RankContext& context, PlannedOutput planned, const OutputOptions& output_options)
      : world_(world),
        context_(context),
        planned_(std::move(planned)),
        output_options_(output_options),
        names_(planned_.output.path),
        checkpoint_(Checkpoint::of(JobRecord::of(context.job, context.conditions, planned_.inputs, planned_.lineage),
                                   schema())) {}

  OutputResult make() {
    folder_ = open_checkpoint(world_, context_, planned_, checkpoint_);
    while (!attempt()) {
    }
    for (const InputRecord& input : checkpoint_.record.inputs) {
      if (!input.error.empty()) result_.skipped.push_back(input.error);
      result_.events_given_up += input.events_given_up;
    }
    world_.on_root([&] {
      if (!result_.is_finished) result_.events_committed = events_in(checkpoint_.committed(names_));
      folder_.reset();
    });
    return world_.broadcast(result_);
  }

 private:
  [[nodiscard]] const Schema& schema() const { return context_.streams.front().schema(); }

  /// Returns false if another attempt must follow.
  bool attempt() {
    std::random_device random;
    const std::uint64_t number = world_.broadcast(std::uint64_t{random()} << 32U | random());
    const std::uint64_t part = number + world_.rank();
    const std::size_t streams = context_.streams.size();
    // Spare slots hide the time that the next request takes to arrive.
    const std::vector<std::size_t> slots = world_.all_gather(streams + (streams + 3) / 4);

    std::unique_ptr<Assembly> assembly;
    std::unique_ptr<BlockScheduler> scheduler;
    world_.on_root([&] {
      assembly = std::make_unique<Assembly>(names_.assembled(number), schema(), context_.options.deflate_level,
                                            world_.spans_nodes());
      scheduler = make_scheduler(slots, *assembly);
    });
    std::unique_ptr<Worker> worker;
    world_.on_all_ranks([&] { worker = make_worker(number, part); });
    world_.on_all_ranks([&] {
      std::optional<SchedulerRole> role;
      if (scheduler)
        role.emplace(SchedulerRole{*scheduler, output_options_.interruption, !output_options_.is_in_folder});
      run_message_loop(world_, *worker, role ? &*role : nullptr);
    });

    const Stopwatch ending;
    const std::vector<WorkerFailure> failures = world_.all_gather(worker->failure());
    world_.on_all_ranks([&] {
      if (!can_recover(worker->failure())) worker->rethrow_failure();
    });
    result_.is_finished = world_.broadcast(scheduler && scheduler->is_finished());
    context_.timers.add("commit", worker->commit_seconds());
    if (result_.is_finished) {
      if (scheduler) scheduler->add_input_totals_to(checkpoint_.record.inputs);
      publish(*worker, assembly.get(), part);
    } else {
      world_.on_all_ranks([&] { worker->commit_the_rest(); });
    }
    context_.timers.add("finish", ending.seconds());
    return result_.is_finished || !recover(failures);
  }

  std::unique_ptr<BlockScheduler> make_scheduler(const std::vector<std::size_t>& slots, Assembly& assembly) {
    PartIndex committed = checkpoint_.committed(names_);
    const std::string output = planned_.output.path.string();
    if (committed.damaged > 0) {
      context_.warn(fmt::format("{}: {} committed blocks are damaged, and are done again", names_.folder.string(),
                                committed.damaged));
    }
    const Job& job = context_.job;
    const bool is_parallel = world_.size() > 1 || context_.streams.size() > 1;
    const BlockScheduler::Settings settings{job.events_per_block(), is_parallel && !job.block_events,
                                            context_.options.max_error_rate, slots, output};
    auto scheduler = std::make_unique<BlockScheduler>(settings, event_ranges(planned_.inputs),
                                                      std::move(committed.blocks), assembly);
    result_.events = scheduler->events();
    if (std::exchange(is_first_attempt_, false)) {
      result_.events_done_before = scheduler->events_done();
      if (result_.events_done_before > 0) {
        context_.options.say(
            fmt::format("Resuming {}: {} of {} events are done", output, result_.events_done_before, result_.events));
      }
    }
    return scheduler;
  }

  [[nodiscard]] std::unique_ptr<Worker> make_worker(std::uint64_t attempt, std::uint64_t part) const {
    return std::make_unique<Worker>(
        Worker::Settings{names_, attempt, part, checkpoint_.keys(), checkpoint_.record.inputs,
                         context_.options.deflate_level, context_.options.checkpoint_seconds, world_.spans_nodes()},
        context_.streams);
  }

  /// The times for this output alone. The streams may have made other outputs before.
  [[nodiscard]] StepTimes own_times() const {
    StepTimes times = times_of(context_);
    times.events -= times_before_.events;
    for (std::size_t i = 0; i < times_before_.seconds.names.size(); ++i)
      times.seconds.add(times_before_.seconds.names[i], -times_before_.seconds.values[i]);
    return times;
  }

  /// `assembly` is null on all ranks but the root.
  void publish(const Worker& worker, Assembly* assembly, std::uint64_t part) {
    world_.on_all_ranks([&] {
      if (world_.spans_nodes()) worker.flush_chunks();
    });
    StepTimes times;
    for (const StepTimes& share : world_.all_gather(own_times())) times.add(share);
    world_.on_root([&] {
      assembly->close(times.with(checkpoint_.record.attributes()));
      planned_.output.publish(names_.assembled(part));  // The root rank's part has the attempt's number.
    });
    world_.on_all_ranks([&] {
      std::error_code ignored;
      fs::remove(names_.index(part), ignored);
      fs::remove(names_.data(part), ignored);
    });
    if (folder_) folder_->clear();
  }

  [[nodiscard]] bool can_recover(const WorkerFailure& failure) const {
    return (failure.kind == WorkerFailure::Kind::bad_input && context_.options.skip_bad_files) ||
           (failure.kind == WorkerFailure::Kind::damaged_part && !has_checked_parts_);
  }

  /// Skips bad inputs and erases damaged blocks. Returns whether another attempt must follow.
  bool recover(const std::vector<WorkerFailure>& failures) {
    bool goes_on = false;
    for (const WorkerFailure& failure : failures) {
      if (failure.kind == WorkerFailure::Kind::bad_input) {
        skip_input(failure);
        goes_on = true;
      } else if (failure.kind == WorkerFailure::Kind::damaged_part && !std::exchange(has_checked_parts_, true)) {
        if (world_.is_root())
          context_.warn(failure.message + ". All parts are now checked, and the damaged blocks are done again");
        check_parts();
        goes_on = true;
      }
    }
    const auto is_skipped = [](const InputRecord& input) { return !input.error.empty(); };
    if (output_options_.is_in_folder && std::ranges::any_of(checkpoint_.record.inputs, is_skipped)) return false;
    world_.on_root([&] {
      if (!goes_on) return;
      folder_->remove_leftovers();
      checkpoint_.write(names_);
    });
    return goes_on;
  }

  void skip_input(const WorkerFailure& failure) {
    if (!planned_.inputs[failure.input].record.error.empty()) return;
    if (world_.is_root()) context_.warn("skipping " + failure.message);
    planned_.inputs[failure.input].record.error = checkpoint_.record.inputs[failure.input].error = failure.message;
  }

  void check_parts() const {
    std::vector<std::uint64_t> parts;
    world_.on_root([&] { parts = names_.parts(); });
    parts = world_.broadcast(parts);
    const PartKeys keys = checkpoint_.keys();
    world_.distribute(parts.size(), [&](std::size_t i) { erase_damaged_entries(names_, parts[i], keys); });
  }

  const World& world_;
  RankContext& context_;
  PlannedOutput planned_;
  const OutputOptions& output_options_;
  PartNames names_;
  Checkpoint checkpoint_;
  std::unique_ptr<PartsFolder> folder_;
  OutputResult result_;
  StepTimes times_before_ = times_of(context_);
  bool is_first_attempt_ = true;
  bool has_checked_parts_ = false;
};

}  // namespace

OutputResult OutputResult::of_finished(const JobRecord& record) {
  OutputResult result;
  result.is_finished = true;
  for (const InputRecord& input : record.inputs) {
    if (input.error.empty()) result.events += input.events_taken;
    if (!input.error.empty()) result.skipped.push_back(input.error);
    result.events_given_up += input.events_given_up;
  }
  return result;
}

Interruption own_interruption(const RunOptions& options) {
  if (has_stop_signal) return Interruption::signal;
  const bool is_late = options.time_limit && options.since_start.seconds() >= *options.time_limit;
  return is_late ? Interruption::time_limit : Interruption::none;
}

OutputResult make_output(const World& world, RankContext& context, PlannedOutput planned,
                         const OutputOptions& output_options) {
  return OutputBuilder(world, context, std::move(planned), output_options).make();
}

}  // namespace fedreco
