#include "campaign/status.hpp"

#include <fmt/format.h>

#include <array>

#include "command.hpp"
#include "io/json.hpp"

namespace fedreco::app {
namespace {

constexpr std::array state_names{"done", "pending", "failed"};

const char* name_of(campaign::InputStatus::State state) { return state_names.at(static_cast<std::size_t>(state)); }

io::Json events_of(const campaign::InputStatus& input) {
  return {{"done", input.done}, {"pending", input.pending}, {"failed", input.failed}, {"left_out", input.left_out}};
}

struct Sums {
  campaign::InputStatus events;
  std::array<std::size_t, state_names.size()> files{};

  explicit Sums(const campaign::Status& status) {
    for (const campaign::InputStatus& input : status.inputs) {
      ++files.at(static_cast<std::size_t>(input.state));
      events.done += input.done;
      events.pending += input.pending;
      events.failed += input.failed;
      events.left_out += input.left_out;
    }
  }
};

io::Json to_json(const campaign::Status& status) {
  const Sums sums(status);
  io::Json json{{"finished", sums.files[0] == status.inputs.size()},
                {"files", {{"done", sums.files[0]}, {"pending", sums.files[1]}, {"failed", sums.files[2]}}},
                {"events", events_of(sums.events)},
                {"inputs", io::Json::array()}};
  for (const campaign::InputStatus& input : status.inputs) {
    json["inputs"].push_back({{"path", input.path},
                              {"output", input.output},
                              {"state", name_of(input.state)},
                              {"events", events_of(input)}});
    if (!input.error.empty()) json["inputs"].back()["error"] = input.error;
  }
  return json;
}

void print(const campaign::Status& status) {
  constexpr std::string_view row = "{:<8}{:>12}{:>12}{:>12}{:>12}  {}\n";
  fmt::print(row, "state", "done", "pending", "failed", "left out", "input");
  for (const campaign::InputStatus& input : status.inputs) {
    fmt::print(row, name_of(input.state), input.done, input.pending, input.failed, input.left_out, input.path);
    if (!input.error.empty()) fmt::print("  {}\n", input.error);
  }
  const Sums sums(status);
  fmt::print("Files: {} done, {} pending, {} failed\n", sums.files[0], sums.files[1], sums.files[2]);
  fmt::print("Events: {} done, {} pending, {} failed, {} left out\n", sums.events.done, sums.events.pending,
             sums.events.failed, sums.events.left_out);
}

class Status : public Command {
 public:
  Status()
      : Command("status", "Account for every input file and event of an output or a folder of outputs",
                {"status reco/ --lumis done.json"}) {}

  void declare(Arguments& arguments) override {
    arguments.file("output", path_, "What run was given as -o");
    arguments.flag("--json", json_, "Print JSON");
    arguments.flag_or_file("--lumis", lumis_, "Write the processed lumi sections as golden JSON, or print only them");
    arguments.flag("--force", force_, "Replace that file if it exists");
  }

  int execute(const campaign::World& /*world*/) override {
    std::filesystem::path lumi_file = lumis_.value_or("");
    // In "status --lumis OUTPUT" the name is not the flag's.
    const std::filesystem::path path = path_ ? *path_ : std::exchange(lumi_file, {});
    if (path.empty()) throw InputError("give an output or a folder; see 'fedreco status --help'");
    if (!lumi_file.empty()) io::Destination{lumi_file, force_}.check({&path, 1});

    const campaign::Status status = campaign::status(path, warn);
    if (lumis_ && status.incomplete_lumis > 0) {
      warn(fmt::format("{} lumi sections are left out, since some of their events are pending or failed",
                       status.incomplete_lumis));
    }
    if (!lumi_file.empty()) io::write_text({lumi_file, force_}, status.lumis.to_json() + "\n");
    if (lumis_ && lumi_file.empty()) {
      fmt::print("{}\n", status.lumis.to_json());
    } else if (json_) {
      fmt::print("{}\n", io::to_text(to_json(status), 2));
    } else {
      print(status);
    }
    return exit_code::done;
  }

 private:
  std::optional<std::filesystem::path> path_;
  std::optional<std::filesystem::path> lumis_;
  bool json_ = false;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> make_status() { return std::make_unique<Status>(); }

}  // namespace fedreco::app
