#include "campaign/output_job.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <random>

#include "campaign/survey.hpp"

namespace fedreco::campaign {
namespace {

namespace fs = std::filesystem;

/// In nanoseconds: when it was last written or renamed. 0 if it is missing.
std::int64_t changed_at(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec : 0;
}

bool matches_content_id(const io::ConditionsEntry& entry) {
  return io::ConditionsEntry::of_table(entry.name, entry.load(), "", false).content_id == entry.content_id;
}

/// Records compare the content ids that the files state. A file that was touched after `record_file` was written may
/// have been edited under its old id, and so is read whole.
std::vector<std::string> edits_since(const World& world, const Worker& worker, const OutputJob& job,
                                     const fs::path& record_file) {
  const std::int64_t since = world.broadcast(changed_at(record_file));
  std::vector<std::string> found;
  world.share_out(job.inputs.size(), [&](std::size_t i) {
    const InputRecord& input = job.inputs[i].record;
    if (!input.error.empty() || changed_at(input.path) <= since) return;
    try {
      if (!io::RawReader(input.path).matches_content_id()) found.push_back("the input " + input.path + " was edited");
    } catch (const InputError& error) {
      found.push_back(fmt::format("an input can no longer be read ({})", error.what()));
    }
  });
  world.on_first([&] {
    if (changed_at(worker.conditions.path) <= since) return;
    for (const std::size_t index : tables_used(job.inputs)) {
      const io::ConditionsEntry& entry = worker.conditions.entries[index];
      if (!matches_content_id(entry)) found.push_back("the conditions' " + entry.name + " was edited");
    }
  });
  return world.concatenate(found);
}

std::vector<Stretch> stretches_of(const OutputJob& job) {
  std::vector<Stretch> stretches;
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    if (!job.inputs[input].record.error.empty()) continue;
    for (const Stretch& own : job.inputs[input].stretches) stretches.push_back({input, own.events, own.conditions_at});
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
  OutputMaker(const World& world, Worker& worker, OutputJob job, const Supervision& supervision)
      : world_(world),
        worker_(worker),
        job_(std::move(job)),
        supervision_(supervision),
        names_(job_.output.path),
        checkpoint_(Checkpoint::of(JobRecord::of(worker.task, worker.conditions, job_.inputs), schema())) {}

  OutputResult make() {
    take_folder();
    while (!attempt()) {
    }
    for (const InputRecord& input : checkpoint_.record.inputs) {
      if (!input.error.empty()) result_.skipped.push_back(input.error);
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
      folder_ = std::make_unique<PartsFolder>(job_.output.path);
      job_.output.check();
      folder_->remove_leftovers();
      if (names_.parts().empty()) return;
      earlier = Checkpoint::read(names_);
      if (!earlier)
        worker_.warn(names_.job().string() + " is missing or damaged; the parts that fit this job are kept");
    });
    std::vector<std::string> changes;
    if (world_.broadcast(earlier.has_value())) changes = edits_since(world_, worker_, job_, names_.job());
    world_.on_first([&] {
      if (earlier) settle_with(*earlier, changes);
      checkpoint_.write(names_);
    });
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
    std::vector<std::string> changes = now.changes(earlier.record);
    if (changes.empty()) changes = edits;
    if (changes.empty() && checkpoint_.layout != earlier.layout) changes.emplace_back("the build had other columns");
    if (now.version != earlier.record.version || now.build != earlier.record.build) {
      const std::string other = fmt::format("fedreco {} ({})", earlier.record.version, earlier.record.build);
      if (changes.empty() && !job_.output.force) {
        worker_.warn(fmt::format("{}: {} began this job, and its blocks are kept. Give --force to start afresh",
                                 names_.folder.string(), other));
        now.add_builds_of(earlier.record);
      } else {
        changes.push_back("the build was " + other);
      }
    }
    if (changes.empty()) return;
    if (!job_.output.force) {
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
      publish(*crew, assembly.get(), part);
    } else {
      world_.together([&] { crew->commit_the_rest(); });
    }
    worker_.timers.add("finish", ending.seconds());
    return result_.is_finished || !mend(troubles);
  }

  std::unique_ptr<Coordinator> make_coordinator(const std::vector<std::size_t>& slots, Assembly& assembly) {
    PartIndex committed = checkpoint_.committed(names_);
    const std::string output = job_.output.path.string();
    if (committed.damaged > 0) {
      worker_.warn(fmt::format("{}: {} committed blocks are damaged, and are done again", names_.folder.string(),
                               committed.damaged));
    }
    const Task& task = worker_.task;
    const bool has_company = world_.size() > 1 || worker_.streams.size() > 1;
    const Coordinator::Settings settings{task.events_per_block(), has_company && !task.block_events,
                                         worker_.options.max_error_rate, slots, output};
    auto coordinator =
        std::make_unique<Coordinator>(settings, stretches_of(job_), std::move(committed.blocks), assembly);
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
      job_.output.publish(names_.assembled(part));  // The first rank's part has the attempt's number.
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
    if (!job_.inputs[trouble.input].record.error.empty()) return;
    if (world_.is_first()) worker_.warn("skipping " + trouble.message);
    job_.inputs[trouble.input].record.error = checkpoint_.record.inputs[trouble.input].error = trouble.message;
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
  OutputJob job_;
  const Supervision& supervision_;
  PartNames names_;
  Checkpoint checkpoint_;
  std::unique_ptr<PartsFolder> folder_;
  OutputResult result_;
  StepTimes times_before_ = times_of(worker_);
  bool is_first_attempt_ = true;
  bool has_checked_parts_ = false;
};

/// A job that is killed just after it has published its output leaves its parts behind.
void remove_parts_of(const JobRecord& finished, const fs::path& output) {
  const PartNames names(output);
  if (!fs::exists(names.folder)) return;
  try {
    const PartsFolder folder(output);
    const std::optional<Checkpoint> checkpoint = Checkpoint::read(names);
    if (checkpoint && finished.changes(checkpoint->record).empty()) folder.clear();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): another job has them, or they cannot be removed
  }
}

}  // namespace

std::optional<JobRecord> finished_before(const World& world, const Worker& worker, const OutputJob& job) {
  const fs::path& path = job.output.path;
  bool is_there = false;
  world.on_first([&] { is_there = fs::exists(fs::symlink_status(path)); });
  if (!world.broadcast(is_there)) return std::nullopt;

  JobRecord earlier;
  std::vector<std::string> changes;
  world.together([&] {
    try {
      earlier = JobRecord::of_output(path);
    } catch (const InputError&) {
      io::Destination{path, false}.check();
      throw;
    }
    changes = JobRecord::of(worker.task, worker.conditions, job.inputs).changes(earlier);
  });
  for (std::size_t i = 0; changes.empty() && i < job.inputs.size(); ++i) {
    const InputRecord& now = job.inputs[i].record;
    const InputRecord& before = earlier.inputs[i];
    const bool is_mended = now.content_id != before.content_id || changed_at(now.path) > changed_at(path);
    if (!before.error.empty() && now.error.empty() && is_mended) changes.push_back("it skipped " + before.path);
  }
  changes = world.broadcast(changes);
  if (changes.empty()) changes = edits_since(world, worker, job, path);
  if (!changes.empty()) {
    throw InputError(path, fmt::format("it exists, and is the output of another job: {}. Give --force to replace it",
                                       list_changes(changes)));
  }
  world.on_first([&] { remove_parts_of(earlier, path); });
  return earlier;
}

OutputResult make_output(const World& world, Worker& worker, OutputJob job, const Supervision& supervision) {
  return OutputMaker(world, worker, std::move(job), supervision).make();
}

}  // namespace fedreco::campaign
