#include "metrics.hpp"

#include "command.hpp"
#include "io/file/input_file.hpp"
#include "io/text/json.hpp"
#include "plan/build_info.hpp"

namespace fedreco::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view start_of_metrics = "{\n  \"format\": \"fedreco-metrics\"";

io::Json to_json(const Timers& timers) {
  io::Json json = io::Json::object();
  for (std::size_t i = 0; i < timers.names.size(); ++i) json[timers.names[i]] = timers.values[i];
  return json;
}

}  // namespace

io::Destination metrics_destination(const fs::path& path, const RunOptions& options) {
  const io::Destination& output = options.output;
  if (fs::weakly_canonical(fs::absolute(path)) == fs::weakly_canonical(fs::absolute(output.path))) {
    throw InputError(path, "it cannot be both the output and the metrics");
  }
  check_side_output(path);
  const bool holds_metrics =
      fs::is_regular_file(path) && (fs::is_empty(path) || io::InputFile(path).starts_with(start_of_metrics));
  io::expect_no_input_among({&path, 1}, options.side_files);
  // The output folder may not exist yet, because the job creates it.
  const bool is_among_outputs = io::names_folder(output.path) && path.parent_path() == output.path.parent_path();
  if (!is_among_outputs || fs::exists(path))
    io::Destination{path, output.force || holds_metrics}.check(options.inputs.files);
  return {path, true};
}

void write_metrics(const io::Destination& destination, const RunSummary& summary, const Job& job) {
  const WorkCounters total = summary.total();
  io::Json json{{"format", "fedreco-metrics"},
                {"format_version", 1},
                {"finished", summary.state != RunSummary::State::stopped},
                {"events", total.events},
                {"job_events", summary.events},
                {"events_given_up", summary.events_given_up},
                {"seconds", summary.seconds},
                {"events_per_second", static_cast<double>(total.events) / summary.seconds},
                {"block_events", job.events_per_block()},
                {"steps", job.config.steps},
                {"build", build_info()},
                {"ranks", io::Json::array()}};
  for (const RankSummary& rank : summary.ranks) {
    json["ranks"].push_back({{"rank", json["ranks"].size()},
                             {"host", rank.host},
                             {"device", rank.device},
                             {"streams", rank.streams},
                             {"events", rank.counters.events},
                             {"blocks", rank.counters.blocks},
                             {"bytes_read", rank.counters.bytes_read},
                             {"bytes_written", rank.counters.bytes_written},
                             {"peak_memory_bytes", rank.peak_memory_bytes},
                             {"memory_budget_bytes", rank.memory_budget_bytes},
                             {"seconds", to_json(rank.counters.timers)},
                             {"other_seconds", to_json(rank.main_thread)}});
  }
  io::write_text(destination, io::to_text(json, 2) + "\n");
}

}  // namespace fedreco::app
