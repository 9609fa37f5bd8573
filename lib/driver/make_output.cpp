#include "driver/make_output.hpp"

#include <fmt/format.h>

#include <random>

#include "driver/output/assembly_scheduler.hpp"
#include "driver/output/draft_scheduler.hpp"
#include "driver/resume.hpp"
#include "driver/stop_signal.hpp"
#include "io/file/file_system.hpp"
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
  const WorkCounters counters = context.counters();
  return {counters.events, counters.timers};
}

/// Makes one output, starting from its checkpoint if there is one. In one attempt, the ranks compute and write until
/// the output is finished or they must stop. After a bad input or a damaged block, a new attempt follows.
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

  /// One attempt's view of the output.
  struct Attempt {
    std::uint64_t number = 0;  ///< Each rank's part has this number plus its rank.
    bool is_assembled = false;
    std::uint64_t draft = 0;  ///< It is the number of the attempt, or that of an earlier one whose draft it continues.
  };

  [[nodiscard]] fs::path file_of(const Attempt& attempt) const {
    return attempt.is_assembled ? names_.assembled(attempt.number) : names_.draft(attempt.draft);
  }

  /// Returns false if another attempt must follow.
  bool attempt() {
    const std::size_t streams = context_.streams.size();
    // One slot for the block that a stream computes, and one for the block that is read meanwhile.
    const std::vector<std::size_t> slots = world_.all_gather(2 * streams);
    const double cpu_before = thread_seconds();
    Attempt attempt;
    std::unique_ptr<OutputScheduler> output;
    std::unique_ptr<BlockScheduler> scheduler;
    world_.on_root([&] {
      const std::vector<InputRange> ranges = event_ranges(planned_.inputs);
      const PartIndex committed = find_committed();
      attempt = plan_attempt(ranges, committed);
      output = make_output_scheduler(attempt, ranges, committed.blocks);
      scheduler = make_scheduler(slots, ranges, committed.blocks, *output);
    });
    attempt = world_.broadcast(attempt);
    std::unique_ptr<Worker> worker;
    world_.on_all_ranks([&] { worker = make_worker(attempt); });
    world_.on_all_ranks([&] {
      // In a folder, other ranks may be waiting for this one to give them a file.
      const std::chrono::microseconds longest_sleep =
          output_options_.is_in_folder ? Backoff::longest : std::chrono::milliseconds(50);
      std::optional<SchedulerRole> role;
      if (scheduler)
        role.emplace(SchedulerRole{*scheduler, output_options_.interruption, longest_sleep,
                                   context_.options.shows_progress && !output_options_.is_in_folder});
      run_message_loop(world_, *worker, role ? &*role : nullptr);
    });

    const Stopwatch ending;
    const Outbox& outbox = worker->outbox();
    const std::vector<WorkerFailure> failures = world_.all_gather(outbox.failure());
    const auto is_none = [](const WorkerFailure& failure) { return failure.kind == WorkerFailure::Kind::none; };
    result_.is_finished =
        world_.broadcast(scheduler && scheduler->is_finished() && std::ranges::all_of(failures, is_none));
    if (folder_ && !result_.is_finished && !attempt.is_assembled) folder_->release_draft(attempt.draft);
    world_.on_all_ranks([&] {
      if (!can_recover(outbox.failure())) outbox.rethrow_failure();
    });
    context_.timers.add("commit", worker->commit_seconds());
    if (!result_.is_finished) world_.on_all_ranks([&] { worker->commit_the_rest(); });
    context_.file_work.add(outbox.counters());
    if (result_.is_finished) publish(*worker, output.get(), attempt);
    context_.timers.add("finish", ending.seconds());
    context_.timers.add("schedule", thread_seconds() - cpu_before);
    return result_.is_finished || !recover(failures);
  }

  [[nodiscard]] PartIndex find_committed() const {
    PartIndex committed = checkpoint_.committed(names_);
    if (committed.damaged > 0) {
      context_.warn(fmt::format("{}: {} committed blocks are damaged, and are done again", names_.folder.string(),
                                committed.damaged));
    }
    folder_->remove_drafts_except(committed.drafts);
    return committed;
  }

  [[nodiscard]] Attempt plan_attempt(std::span<const InputRange> ranges, const PartIndex& committed) const {
    std::random_device random;
    const std::uint64_t number = std::uint64_t{random()} << 32U | random();
    if (context_.options.deflate_level > 0 || (world_.spans_nodes() && !io::FileSystem::of(names_.folder).shares_pages))
      return {number, true, 0};
    // After a kill, some rank of the earlier job may still be writing to its draft. So only a released one is
    // continued.
    for (const std::uint64_t draft : committed.drafts) {
      if (DraftScheduler::can_continue(draft, schema(), ranges, committed.blocks) && folder_->claim_draft(draft))
        return {number, false, draft};
    }
    io::PlainFile::create(names_.draft(number));
    return {number, false, number};
  }

  [[nodiscard]] std::unique_ptr<OutputScheduler> make_output_scheduler(
      const Attempt& attempt, std::span<const InputRange> ranges, const std::vector<StoredBlock>& committed) const {
    if (!attempt.is_assembled)
      return std::make_unique<DraftScheduler>(names_, attempt.draft, schema(), ranges, committed);
    return std::make_unique<AssemblyScheduler>(
        Assembly(file_of(attempt), schema(), context_.options.deflate_level, world_.spans_nodes()), ranges, committed);
  }

  std::unique_ptr<BlockScheduler> make_scheduler(const std::vector<std::size_t>& slots,
                                                 const std::vector<InputRange>& ranges,
                                                 std::span<const StoredBlock> committed, OutputScheduler& output) {
    const std::string name = planned_.output.path.string();
    const Job& job = context_.job;
    const bool is_parallel = world_.size() > 1 || context_.streams.size() > 1;
    const BlockScheduler::Settings settings{job.events_per_block(), is_parallel && !job.block_events,
                                            context_.options.max_error_rate, slots, name};
    auto scheduler = std::make_unique<BlockScheduler>(settings, ranges, committed, output);
    result_.events = scheduler->events();
    if (std::exchange(is_first_attempt_, false)) {
      result_.events_done_before = scheduler->events_done();
      if (result_.events_done_before > 0) {
        context_.options.say(
            fmt::format("Resuming {}: {} of {} events are done", name, result_.events_done_before, result_.events));
      }
    }
    return scheduler;
  }

  [[nodiscard]] std::unique_ptr<Worker> make_worker(const Attempt& attempt) const {
    const RunOptions& options = context_.options;
    return std::make_unique<Worker>(
        WriterSettings{names_, file_of(attempt), attempt.number + world_.rank(), checkpoint_.keys(),
                       columns_of(schema()), attempt.is_assembled, options.deflate_level, options.checkpoint_seconds,
                       world_.spans_nodes()},
        checkpoint_.record.inputs, context_.streams,
        std::max<std::size_t>(context_.job.threads, context_.streams.size()));
  }

  /// The times for this output alone. The streams may have made other outputs before.
  [[nodiscard]] StepTimes own_times() const {
    StepTimes times = times_of(context_);
    times.events -= times_before_.events;
    for (std::size_t i = 0; i < times_before_.seconds.names.size(); ++i)
      times.seconds.add(times_before_.seconds.names[i], -times_before_.seconds.values[i]);
    return times;
  }

  /// `output` is null on all ranks but the root.
  void publish(const Worker& worker, OutputScheduler* output, const Attempt& attempt) {
    world_.on_all_ranks([&] {
      if (world_.spans_nodes()) worker.flush();
    });
    StepTimes times;
    for (const StepTimes& share : world_.all_gather(own_times())) times.add(share);
    world_.on_root([&] {
      output->order().add_totals_to(checkpoint_.record.inputs);
      output->close(times.with(checkpoint_.record.attributes()));
      planned_.output.publish(file_of(attempt));
    });
    world_.on_all_ranks([&] {
      std::error_code ignored;
      fs::remove(names_.index(attempt.number + world_.rank()), ignored);
      fs::remove(names_.data(attempt.number + world_.rank()), ignored);
    });
    if (folder_) folder_->clear();
  }

  [[nodiscard]] bool can_recover(const WorkerFailure& failure) const {
    return (failure.kind == WorkerFailure::Kind::bad_input && context_.options.skip_bad_files) ||
           (failure.kind == WorkerFailure::Kind::damaged_block && !has_checked_parts_);
  }

  /// Skips bad inputs and erases damaged blocks. Returns whether another attempt must follow.
  bool recover(const std::vector<WorkerFailure>& failures) {
    bool goes_on = false;
    for (const WorkerFailure& failure : failures) {
      if (failure.kind == WorkerFailure::Kind::bad_input) {
        skip_input(failure);
        goes_on = true;
      } else if (failure.kind == WorkerFailure::Kind::damaged_block && !std::exchange(has_checked_parts_, true)) {
        if (world_.is_root())
          context_.warn(failure.message +
                        ". All committed blocks are now checked, and the damaged ones are done again");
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
    world_.distribute(parts.size(), [&](std::size_t i) { checkpoint_.erase_damaged(names_, parts[i], schema()); });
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
