#include <fmt/format.h>

#include <array>

#include "command.hpp"
#include "io/store/lumi_mask.hpp"
#include "ledger/ledger.hpp"

namespace fedreco::app {
namespace {

constexpr std::array state_names{"done", "pending", "failed"};

const char* name_of(InputStatus::State state) { return state_names.at(static_cast<std::size_t>(state)); }

io::Json events_of(const InputStatus& input) {
  return {{"done", input.done}, {"pending", input.pending}, {"failed", input.failed}, {"left_out", input.left_out}};
}

struct Overview {
  std::vector<InputStatus> inputs;
  InputStatus events{};
  std::array<std::size_t, state_names.size()> files{};
  std::optional<std::string> mixed;
  std::optional<std::string> work_limit;

  explicit Overview(const Ledger& ledger) : inputs(ledger.inputs()), mixed(ledger.compatibility.conflict) {
    for (const InputStatus& input : inputs) {
      ++files.at(static_cast<std::size_t>(input.state));
      events.done += input.done;
      events.pending += input.pending;
      events.failed += input.failed;
      events.left_out += input.left_out;
      events.given_up += input.given_up;
      if (input.selected) events.selected = events.selected.value_or(0) + *input.selected;
    }
    const auto with_results =
        std::ranges::find_if(ledger.outputs, [](const auto& output) { return bool(output.settings); });
    if (events.given_up > 0) work_limit = given_up_message(events.given_up, with_results->settings->configuration);
  }
};

io::Json to_json(const Overview& overview) {
  const auto& files = overview.files;
  io::Json json{{"finished", files[0] == overview.inputs.size() && !overview.mixed},
                {"files", {{"done", files[0]}, {"pending", files[1]}, {"failed", files[2]}}},
                {"events", events_of(overview.events)},
                {"given_up", overview.events.given_up}};
  if (overview.events.selected) json["selected"] = *overview.events.selected;
  if (overview.work_limit) json["work_limit"] = *overview.work_limit;
  if (overview.mixed) json["mixed"] = *overview.mixed;
  io::Json& list = json["inputs"] = io::Json::array();
  for (const InputStatus& input : overview.inputs) {
    io::Json& item = list.emplace_back();
    io::put_path(item, "path", input.path);
    io::put_path(item, "output", input.output);
    item.update({{"state", name_of(input.state)}, {"events", events_of(input)}, {"given_up", input.given_up}});
    if (input.selected) item["selected"] = *input.selected;
    if (!input.error.empty()) item["error"] = input.error;
    if (!input.note.empty()) item["note"] = input.note;
  }
  return json;
}

void print(const Overview& overview) {
  constexpr std::string_view row = "{:<8}{:>12}{:>12}{:>12}{:>12}  {}\n";
  fmt::print(row, "state", "done", "pending", "failed", "left out", "input");
  for (const InputStatus& input : overview.inputs) {
    fmt::print(row, name_of(input.state), input.done, input.pending, input.failed, input.left_out, input.path.string());
    if (!input.error.empty()) fmt::print("  {}\n", input.error);
    if (!input.note.empty()) fmt::print("  {}\n", input.note);
    if (input.given_up > 0) fmt::print("  {} events were given up at a work limit\n", input.given_up);
  }
  const InputStatus& events = overview.events;
  fmt::print("Files: {} done, {} pending, {} failed\n", overview.files[0], overview.files[1], overview.files[2]);
  fmt::print("Events: {} done, {} pending, {} failed, {} left out\n", events.done, events.pending, events.failed,
             events.left_out);
  if (events.selected) fmt::print("Selected: {} of {} events\n", *events.selected, events.done + events.given_up);
  if (overview.work_limit) fmt::print("{}\n", *overview.work_limit);
  if (overview.mixed) fmt::print("The outputs are not of one job: {}\n", *overview.mixed);
}

class Status : public Command {
 public:
  Status()
      : Command("status", "Show which input files and events are done, pending or failed",
                {"status raw/", "status reco/ --lumis done.json"}) {}

  void declare(Arguments& arguments) override {
    arguments.file("output", path_, "The file or folder that 'fedreco run', 'import' or 'merge' was given with -o");
    arguments.flag("--json", json_, "Print the status as JSON");
    arguments.flag_or_file(
        "--lumis", lumis_,
        "Write the complete lumi sections to FILE as golden JSON. Without FILE, print them in place of the status");
    arguments.flag("--force", force_, "Replace the file of --lumis if it exists");
    arguments.flag("--assume-whole", assumes_whole_,
                   "For --lumis: assume that missing files with unknown lumi sections share no section with the other "
                   "files. The exit code is then 3");
  }

  int execute(const World& /*world*/) override {
    std::filesystem::path lumi_file = lumis_.value_or("");
    // In "status --lumis OUTPUT", the name after the flag is the output to examine, and not a file to write.
    const std::filesystem::path path = path_ ? *path_ : std::exchange(lumi_file, {});
    if (path.empty()) throw InputError("give an output or a folder; see 'fedreco status --help'");
    if (!lumi_file.empty()) {
      check_side_output(lumi_file);
      io::Destination{lumi_file, force_}.check({&path, 1});
    }

    const Ledger ledger = read_ledger(stage_of(path), {path}, lumis_.has_value());
    if (!lumi_file.empty() && ledger.involves(lumi_file))
      throw InputError(lumi_file, "it is an input of this campaign, so it cannot be the output");
    for (const std::string& overlap : ledger.overlaps) warn("not counted: " + overlap);
    if (const auto warning = ledger.duplicates()) warn(*warning);
    const Overview overview(ledger);
    if (!lumis_ || !lumi_file.empty()) json_ ? fmt::print("{}\n", io::to_text(to_json(overview), 2)) : print(overview);
    return lumis_ ? give_lumis(ledger, overview, lumi_file) : exit_code::done;
  }

 private:
  [[nodiscard]] int give_lumis(const Ledger& ledger, const Overview& overview,
                               const std::filesystem::path& file) const {
    if (overview.mixed)
      throw InputError("no lumi section is listed, since the outputs are not of one job: " + *overview.mixed);
    const Ledger::Lumis lumis = ledger.lumis();
    if (!lumis.unknown.empty()) {
      const std::string cause =
          fmt::format("the lumi sections of {} missing files are not known ({})", lumis.unknown.size(),
                      list_changes({lumis.unknown.begin(), lumis.unknown.end()}));
      if (!assumes_whole_) {
        throw InputError(cause +
                         ", so no section is known to be complete. Process those files, or give --assume-whole if "
                         "you know that they share no section with the others");
      }
      warn(cause + ". They are assumed to differ from the sections listed");
    }
    if (lumis.incomplete > 0) {
      warn(fmt::format("{} lumi sections are left out, since only some of their events are done", lumis.incomplete));
    }
    if (overview.work_limit && file.empty()) warn(*overview.work_limit);
    const std::string text = io::LumiMask::of(lumis.whole.list()).to_json() + "\n";
    file.empty() ? fmt::print("{}", text) : io::write_text({file, force_}, text);
    return lumis.unknown.empty() ? exit_code::done : exit_code::incomplete;
  }

  std::optional<std::filesystem::path> path_;
  std::optional<std::filesystem::path> lumis_;
  bool json_ = false;
  bool force_ = false;
  bool assumes_whole_ = false;
};

}  // namespace

std::unique_ptr<Command> make_status() { return std::make_unique<Status>(); }

}  // namespace fedreco::app
