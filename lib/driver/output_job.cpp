#include "driver/output_job.hpp"

#include <fmt/format.h>

#include <random>

#include "driver/earlier_work.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

std::vector<Stretch> stretches_of(const OutputSpec& spec) {
  std::vector<Stretch> stretches;
  for (std::size_t input = 0; input < spec.inputs.size(); ++input) {
    if (!spec.inputs[input].record.error.empty()) continue;
    for (const Stretch& own : spec.inputs[input].stretches) stretches.push_back({input, own.events, own.conditions_at});
  }
  return stretches;
}

std::size_t events_in(const PartIndex& index) {
  std::size_t events = 0;
  for (const StoredBlock& block : index.blocks) events += block.events.count;
  return events;
}

StepTimes times_of(const Worker& worker) {
  StepTimes times;
  for (const Stream& stream : worker.streams) times.add({stream.tally().events, stream.tally().timers});
  return times;
}

/// Takes a job from whatever its folder holds to its output, in as many attempts as bad inputs and damaged parts need.
class OutputMaker {
 public:
  OutputMaker(const World& world, Worker& worker, OutputSpec spec, const Supervision& supervision)
      : world_(world),
        worker_(worker),
        spec_(std::move(spec)),
        supervision_(supervision),
        names_(spec_.output.path),
        checkpoint_(
            Checkpoint::of(JobRecord::of(worker.job, worker.conditions, spec_.inputs, spec_.lineage), schema())) {}

  OutputResult make() {
    take_folder();
    while (!attempt()) {
    }
    for (const InputRecord& input : checkpoint_.record.inputs) {
      if (!input.error.empty()) result_.skipped.push_back(input.error);
      result_.events_given_up += input.events_given_up;
    }
    world_.on_first([&] {
      if (!result_.is_finished) result_.events_committed = events_in(checkpoint_.committed(names_));
      folder_.reset();
    });
    return world_.broadcast(result_);
  }

 private:
  [[nodiscard]] const Schema& schema() const { return worker_.streams.front().schema(); }

  void take_folder() {
    std::optional<Checkpoint> earlier;
    world_.on_first([&] {
      folder_ = std::make_unique<PartsFolder>(spec_.output.path);
      spec_.output.check();
      folder_->remove_leftovers();
      if (names_.parts().empty()) return;
      earlier = Checkpoint::read(names_);
      if (!earlier)
        worker_.warn(names_.config().string() + " is missing or damaged; the parts that fit this job are kept");
    });
    std::vector<ReadBefore> touched;
    world_.on_first([&] { touched = touched_since(earlier); });
    const std::vector<std::string> edits = find_edits(world_, worker_, spec_, world_.broadcast(touched));
    world_.on_first([&] {
      settle_with(earlier.value_or(checkpoint_), edits);
      checkpoint_.write(names_);
    });
  }

  /// The committed events of the inputs that may have been edited.
  [[nodiscard]] std::vector<ReadBefore> touched_since(const std::optional<Checkpoint>& earlier) const {
    std::vector<ReadBefore> touched;
    if (earlier && !checkpoint_.record.job_changes(earlier->record).empty()) return touched;
    for (const StoredBlock& block : checkpoint_.committed(names_).blocks) {
      if (earlier && earlier->record.inputs[block.input].stamp == spec_.inputs[block.input].record.stamp) continue;
      if (touched.empty() || touched.back().input != block.input) touched.push_back({block.input, {}, 0});
      touched.back().events.push_back(block.events);
      touched.back().checksum += block.input_checksum;
    }
    return touched;
  }

  void settle_with(const Checkpoint& earlier, const std::vector<std::string>& edits) {
    JobRecord& now = checkpoint_.record;
    if (earlier.record.results_version < now.results_version) {
      worker_.warn(
          fmt::format("{}: an earlier release began this job, with other results, so its blocks are done again",
                      names_.folder.string()));
      folder_->clear();
      return;
    }
    std::vector<std::string> changes = now.job_changes(earlier.record);
    if (changes.empty()) changes = edits;
    if (changes.empty() && checkpoint_.layout != earlier.layout) changes.emplace_back("the build had other columns");
    if (now.version != earlier.record.version || now.build != earlier.record.build) {
      const std::string other = fmt::format("fedreco {} ({})", earlier.record.version, earlier.record.build);
      if (changes.empty() && !spec_.output.force) {
        worker_.warn(fmt::format("{}: {} began this job, and its blocks are kept. Give --force to start afresh",
                                 names_.folder.string(), other));
        now.add_builds_of(earlier.record);
      } else {
        changes.push_back("the build was " + other);
      }
    }
    if (changes.empty()) return;
    if (!spec_.output.force) {
      throw InputError(names_.folder, fmt::format("cannot resume this job, since {}. Give --force to start it afresh",
                                                  list_changes(changes)));
    }
    worker_.warn(fmt::format("{}: starting afresh, since {}", names_.folder.string(), list_changes(changes)));
    folder_->clear();
  }

  /// Returns false if another must follow.
  bool attempt() {
    std::random_device random;
    const std::uint64_t number = world_.broadcast(std::uint64_t{random()} << 32U | random());
    const std::uint64_t part = number + world_.rank();
    const std::size_t streams = worker_.streams.size();
    // A spare assignment hides the time that the next takes to come.
    const std::vector<std::size_t> slots = world_.gather(streams + (streams + 3) / 4);

    std::unique_ptr<Assembly> assembly;
    std::unique_ptr<Coordinator> coordinator;
    world_.on_first([&] {
      assembly = std::make_unique<Assembly>(names_.assembled(number), schema(), worker_.options.deflate_level,
                                            world_.spans_nodes());
      coordinator = make_coordinator(slots, *assembly);
    });
    std::unique_ptr<Crew> crew;
    world_.together([&] { crew = make_crew(number, part); });
    world_.together([&] {
      std::optional<Lead> lead;
      if (coordinator) lead.emplace(Lead{*coordinator, supervision_.interruption, !supervision_.is_one_of_many});
      work_until_the_end(world_, *crew, lead ? &*lead : nullptr);
    });

    const Stopwatch ending;
    const std::vector<Trouble> troubles = world_.gather(crew->trouble());
    world_.together([&] {
      if (!can_mend(crew->trouble())) crew->rethrow_trouble();
    });
    result_.is_finished = world_.broadcast(coordinator && coordinator->is_finished());
    worker_.timers.add("commit", crew->commit_seconds());
    if (result_.is_finished) {
      if (coordinator) coordinator->add_tallies_to(checkpoint_.record.inputs);
      publish(*crew, assembly.get(), part);
    } else {
      world_.together([&] { crew->commit_the_rest(); });
    }
    worker_.timers.add("finish", ending.seconds());
    return result_.is_finished || !mend(troubles);
  }

  std::unique_ptr<Coordinator> make_coordinator(const std::vector<std::size_t>& slots, Assembly& assembly) {
    PartIndex committed = checkpoint_.committed(names_);
    const std::string output = spec_.output.path.string();
    if (committed.damaged > 0) {
      worker_.warn(fmt::format("{}: {} committed blocks are damaged, and are done again", names_.folder.string(),
                               committed.damaged));
    }
    const Job& job = worker_.job;
    const bool has_company = world_.size() > 1 || worker_.streams.size() > 1;
    const Coordinator::Settings settings{job.events_per_block(), has_company && !job.block_events,
                                         worker_.options.max_error_rate, slots, output};
    auto coordinator =
        std::make_unique<Coordinator>(settings, stretches_of(spec_), std::move(committed.blocks), assembly);
    result_.events = coordinator->events();
    if (std::exchange(is_first_attempt_, false)) {
      result_.events_done_before = coordinator->events_done();
      if (result_.events_done_before > 0) {
        worker_.options.say(
            fmt::format("Resuming {}: {} of {} events are done", output, result_.events_done_before, result_.events));
      }
    }
    return coordinator;
  }

  [[nodiscard]] std::unique_ptr<Crew> make_crew(std::uint64_t attempt, std::uint64_t part) const {
    return std::make_unique<Crew>(
        Crew::Settings{names_, attempt, part, checkpoint_.keys(), checkpoint_.record.inputs,
                       worker_.options.deflate_level, worker_.options.checkpoint_seconds, world_.spans_nodes()},
        worker_.streams);
  }

  /// The streams may have made other outputs before.
  [[nodiscard]] StepTimes own_times() const {
    StepTimes times = times_of(worker_);
    times.events -= times_before_.events;
    for (std::size_t i = 0; i < times_before_.seconds.names.size(); ++i)
      times.seconds.add(times_before_.seconds.names[i], -times_before_.seconds.values[i]);
    return times;
  }

  /// Only the first rank has an assembly.
  void publish(const Crew& crew, Assembly* assembly, std::uint64_t part) {
    world_.together([&] {
      if (world_.spans_nodes()) crew.flush_chunks();
    });
    StepTimes times;
    for (const StepTimes& share : world_.gather(own_times())) times.add(share);
    world_.on_first([&] {
      assembly->close(times.with(checkpoint_.record.attributes()));
      spec_.output.publish(names_.assembled(part));  // The first rank's part has the attempt's number.
    });
    world_.together([&] {
      std::error_code ignored;
      fs::remove(names_.index(part), ignored);
      fs::remove(names_.data(part), ignored);
    });
    if (folder_) folder_->clear();
  }

  [[nodiscard]] bool can_mend(const Trouble& trouble) const {
    return (trouble.kind == Trouble::Kind::bad_input && worker_.options.skip_bad_files) ||
           (trouble.kind == Trouble::Kind::damaged_part && !has_checked_parts_);
  }

  /// Returns whether the job goes on.
  bool mend(const std::vector<Trouble>& troubles) {
    bool goes_on = false;
    for (const Trouble& trouble : troubles) {
      if (trouble.kind == Trouble::Kind::bad_input) {
        skip_input(trouble);
        goes_on = true;
      } else if (trouble.kind == Trouble::Kind::damaged_part && !std::exchange(has_checked_parts_, true)) {
        if (world_.is_first())
          worker_.warn(trouble.message + "; all parts are checked, and what is damaged is done again");
        check_parts();
        goes_on = true;
      }
    }
    const auto is_skipped = [](const InputRecord& input) { return !input.error.empty(); };
    if (supervision_.is_one_of_many && std::ranges::any_of(checkpoint_.record.inputs, is_skipped)) return false;
    world_.on_first([&] {
      if (!goes_on) return;
      folder_->remove_leftovers();
      checkpoint_.write(names_);
    });
    return goes_on;
  }

  void skip_input(const Trouble& trouble) {
    if (!spec_.inputs[trouble.input].record.error.empty()) return;
    if (world_.is_first()) worker_.warn("skipping " + trouble.message);
    spec_.inputs[trouble.input].record.error = checkpoint_.record.inputs[trouble.input].error = trouble.message;
  }

  void check_parts() const {
    std::vector<std::uint64_t> parts;
    world_.on_first([&] { parts = names_.parts(); });
    parts = world_.broadcast(parts);
    const PartKeys keys = checkpoint_.keys();
    world_.share_out(parts.size(), [&](std::size_t i) { strike_damaged_blocks(names_, parts[i], keys); });
  }

  const World& world_;
  Worker& worker_;
  OutputSpec spec_;
  const Supervision& supervision_;
  PartNames names_;
  Checkpoint checkpoint_;
  std::unique_ptr<PartsFolder> folder_;
  OutputResult result_;
  StepTimes times_before_ = times_of(worker_);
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

OutputResult make_output(const World& world, Worker& worker, OutputSpec spec, const Supervision& supervision) {
  return OutputMaker(world, worker, std::move(spec), supervision).make();
}

}  // namespace fedreco
