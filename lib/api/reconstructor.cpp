#include <cstdio>
#include <fedreco/fedreco.hpp>

#include "api/block_store.hpp"
#include "core/table.hpp"
#include "daq/fragment_list.hpp"
#include "daq/tcds.hpp"
#include "detectors/builtin_conditions.hpp"
#include "driver/block_reader.hpp"
#include "plan/build_info.hpp"
#include "plan/input_contents.hpp"
#include "plan/processing_settings.hpp"
#include "plan/survey.hpp"

namespace fedreco {
namespace {

Job job_of(const Options& options) {
  static const Backend backend(1);
  Job job;
  if (!options.conditions.empty()) job.conditions = options.conditions;
  if (!options.config.empty()) job.config = JobConfig::from_file(options.config);
  if (!options.steps.empty()) job.config.steps = options.steps;
  if (!options.keep.empty()) job.config.keep = options.keep;
  job.allow_builtin = options.allow_builtin;
  job.config.resolve();
  return job;
}

Warn warn_of(const Options& options) {
  if (options.warn) return options.warn;
  return [](const std::string& text) { std::fprintf(stderr, "fedreco: warning: %s\n", text.c_str()); };
}

/// The event as `import` would store it.
daq::RawEvent imported(const FedEvent& given, std::size_t index) {
  daq::RawEvent event;
  event.header = {.run = given.run, .lumi = given.lumi, .event = given.number, .time = given.time};
  event.header.simulated = given.source != FedEvent::Source::recorded;
  // nvcc cannot compile the format strings of fmt 9.
  const auto refuse = [&](const std::string& cause) {
    throw InputError("the event at index " + std::to_string(index) + " " + cause);
  };
  std::size_t bytes = 0;
  for (const FedFragment& fragment : given.fragments) {
    bytes += fragment.bytes.size();
    if (fragment.fed >= daq::fed_id_count)
      refuse("has the FED id " + std::to_string(fragment.fed) + ", but the largest is " +
             std::to_string(daq::fed_id_count - 1));
    if (bytes > daq::event_bytes_limit)
      refuse("is larger than the limit of " + std::to_string(daq::event_bytes_limit >> 20U) + " MiB");
    event.fragments.push_back({fragment.fed, {fragment.bytes.begin(), fragment.bytes.end()}});
  }
  if (const auto cause = daq::exceeded_limit(event, index)) throw InputError(*cause);
  daq::record_framing_faults(event);
  daq::apply_tcds_record(event, false);
  return event;
}

std::optional<daq::Era> simulated_era_of(const FedEvent& event) {
  if (event.source != FedEvent::Source::simulated_by_fedreco) return std::nullopt;
  FedIds feds;
  for (const FedFragment& fragment : event.fragments) feds.insert(fragment.fed);
  return daq::simulated_era(feds);
}

}  // namespace

class Reconstructor::State {
 public:
  State(Job job, const Options& options)
      : job_(std::move(job)),
        warn_(warn_of(options)),
        conditions_(load_conditions(job_.conditions, job_.config.active_steps())) {
    for (const std::string& rule : options.assign) assignment_.assign(rule);
    engine_.leave_results_on_device();
  }

  Columns process(std::span<const FedEvent> given) {
    store_.clear();
    std::vector<daq::RawEvent> events;
    EventGrouper grouper(conditions_);
    for (const FedEvent& event : given) {
      const std::size_t index = events.size();
      events.push_back(imported(event, index));
      grouper.add(index, events.back().header, simulated_era_of(event));
    }
    const auto has_data = [&](daq::Detector detector, io::EventRange range) {
      return std::ranges::any_of(std::span(events).subspan(range.first, range.count),
                                 [&](const daq::RawEvent& event) { return bytes_for(detector, event) > 0; });
    };
    const auto feds_in = [&](daq::Detector detector, io::EventRange range) {
      FedIds feds;
      for (const daq::RawEvent& event : std::span(events).subspan(range.first, range.count)) {
        for (const daq::RawFragment& fragment : event.fragments) {
          if (assignment_.detector_of(fragment) == detector) feds.insert(fragment.fed);
        }
      }
      return feds;
    };
    const InputSurvey found = surveyor_.fit_conditions(grouper.groups(), {has_data, feds_in}, "Reconstructor::process");
    announce(found);

    if (events.empty()) store_.hold(compute(events));
    for (const InputRange& range : found.ranges) {
      engine_.use_conditions(conditions_, range.conditions_at);
      for (auto rest = std::span(events).subspan(range.events.first, range.events.count); !rest.empty();) {
        const std::size_t count = first_launch(rest);
        BlockResults results = compute(rest.first(count));
        count == events.size() ? store_.hold(std::move(results)) : store_.append(results);
        rest = rest.subspan(count);
      }
    }
    warn_of_events_given_up();
    return Columns(store_);
  }

  /// A raw file has its fragments sorted and checked already, so its blocks go straight to the engine.
  void process(const std::filesystem::path& raw_file, const std::function<void(const Event&)>& visit) {
    const InputSurvey found = surveyor_.survey(raw_file, all_events);
    announce(found);
    BlockReader reader(job_);
    reader.open(raw_file);
    for (const InputRange& range : found.ranges) {
      engine_.use_conditions(conditions_, range.conditions_at);
      for (std::size_t first = range.events.first; first < range.events.end();) {
        const io::EventRange events =
            reader.first_launch({first, std::min(job_.events_per_block(), range.events.end() - first)});
        pinned_.reset();
        store_.hold(compute(reader.read(events, pinned_)));
        for (std::size_t event = 0; event < events.count; ++event) visit(Columns(store_).event(event));
        first = events.end();
      }
    }
    warn_of_events_given_up();
  }

 private:
  [[nodiscard]] std::int64_t bytes_for(daq::Detector detector, const daq::RawEvent& event) const {
    std::int64_t bytes = 0;
    for (const daq::RawFragment& fragment : event.fragments) {
      if (assignment_.detector_of(fragment) == detector) bytes += std::ssize(fragment.bytes);
    }
    return bytes;
  }

  [[nodiscard]] std::size_t first_launch(std::span<const daq::RawEvent> events) const {
    std::vector<std::int64_t> bytes(std::min(events.size(), job_.launch_limit.most_events()));
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      for (const daq::Detector detector : detectors_) bytes[i] += bytes_for(detector, events[i]);
    }
    return job_.launch_limit.events_that_fit(bytes);
  }

  BlockResults compute(std::span<const daq::RawEvent> events) {
    pinned_.reset();
    BlockInput input;
    for (const daq::Detector detector : detectors_)
      input[detector] = daq::FragmentList(events, assignment_, detector).to_block(pinned_);
    input.set_headers(members_of<daq::EventHeader>(events, &daq::RawEvent::header), pinned_);
    input.import_errors = members_of<std::vector<ErrorRecord>>(events, &daq::RawEvent::errors);
    return compute(input);
  }

  BlockResults compute(const BlockInput& input) {
    BlockResults results = compute_block(job_.config, engine_, input, timers_);
    events_given_up_ += results.events_given_up;
    return results;
  }

  /// Gives each notice once.
  void announce(const InputSurvey& found) {
    for (const std::string& notice : notices_of({&found, 1})) {
      if (notices_.insert(notice).second) warn_(notice);
    }
  }

  void warn_of_events_given_up() {
    if (events_given_up_ > 0) warn_(given_up_message(std::exchange(events_given_up_, 0), job_.config.to_toml()));
  }

  Job job_;
  Warn warn_;
  io::Conditions conditions_;
  std::set<daq::Detector> detectors_ = detectors_read_by(job_.config);
  daq::FedAssignment assignment_;
  Surveyor surveyor_{job_, conditions_};
  Engine engine_{job_.config, job_.tuning};
  Arena pinned_{Memory::pinned};
  BlockStore store_{engine_};
  Timers timers_;
  std::set<std::string> notices_;
  std::size_t events_given_up_ = 0;
};

std::string version() { return version_line(); }

Reconstructor::Reconstructor(const Options& options) : state_(std::make_unique<State>(job_of(options), options)) {}
Reconstructor::~Reconstructor() = default;
Reconstructor::Reconstructor(Reconstructor&& other) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&& other) noexcept = default;

Columns Reconstructor::process(std::span<const FedEvent> events) { return state_->process(events); }

void reconstruct(const std::filesystem::path& raw_file, const Options& options,
                 const std::function<void(const Event&)>& visit) {
  // With the whole file at hand, steps that lack their tables can be left out, as `run` does.
  Job job = job_of(options);
  job.inputs = {raw_file};
  std::ranges::for_each(leave_out_steps(job, find_missing_tables(job, job.inputs)), warn_of(options));
  expect_work(job, scan_contents(job, job.inputs));
  Reconstructor::State(std::move(job), options).process(raw_file, visit);
}

}  // namespace fedreco
