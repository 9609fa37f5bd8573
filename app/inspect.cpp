#include <fmt/format.h>

#include <algorithm>

#include "command.hpp"
#include "core/text.hpp"
#include "io/store/summary.hpp"

namespace fedreco::app {
namespace {

std::string plain(const io::Json& value) { return value.is_string() ? value.get<std::string>() : io::to_text(value); }

std::string worst_feds(const io::Json& by_fed) {
  constexpr std::size_t shown = 8;
  std::vector<std::pair<std::string, std::size_t>> feds;
  for (const auto& item : by_fed.items()) feds.emplace_back(item.key(), item.value());
  std::ranges::stable_sort(feds, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> texts;
  for (const auto& [fed, count] : std::span(feds).first(std::min(shown, feds.size()))) {
    texts.push_back(fmt::format("{} ({})", fed, count));
  }
  if (feds.size() > shown) texts.push_back(fmt::format("{} more", feds.size() - shown));
  return fmt::format("{}", fmt::join(texts, ", "));
}

void print_events(const io::Json& summary) {
  fmt::print("Events: {}\n", plain(summary["events"]));
  for (const io::Json& run : summary["runs"]) {
    fmt::print("  run {}, lumi sections {} to {}: {}\n", plain(run["run"]), plain(run["first_lumi"]),
               plain(run["last_lumi"]), plain(run["events"]));
  }
  fmt::print("Collections\n");
  for (const auto& item : summary["collections"].items()) {
    const auto columns = item.value()["columns"].get<std::vector<std::string>>();
    fmt::print("  {:<22}{:>12} rows  {}\n", item.key(), plain(item.value()["rows"]), fmt::join(columns, " "));
  }
  fmt::print("Errors{}\n", summary["errors"].empty() ? ": none" : "");
  for (const io::Json& error : summary["errors"]) {
    fmt::print("  {:<14}{:>3} {:<26}{:>9}  FED {}\n", plain(error["collection"]), plain(error["type"]),
               plain(error["name"]), plain(error["count"]), worst_feds(error["by_fed"]));
  }
  if (!summary["missing"].empty()) fmt::print("Files whose events are not in this one\n");
  for (const io::Json& file : summary["missing"]) fmt::print("  {:<14}{}\n", plain(file["cause"]), plain(file["path"]));
}

void print(const io::Json& summary) {
  fmt::print("{}: {}, version {}\n", plain(summary["file"]), plain(summary["format"]),
             plain(summary["format_version"]));
  if (summary.contains("events")) print_events(summary);
  for (const io::Json& table : summary.value("tables", io::Json::array())) {
    fmt::print("  {:<18} runs {:<16} {}  {}\n", plain(table["table"]), plain(table["runs"]), plain(table["content_id"]),
               plain(table["source"]));
  }
  fmt::print("Provenance\n");
  for (const auto& item : summary["provenance"].items()) {
    const std::string text = plain(item.value());
    fmt::print("  {:<16}{}\n", item.key(), fmt::join(split(trim(text, "\n"), "\n"), "; "));
  }
}

class Inspect : public Command {
 public:
  Inspect() : Command("inspect", "Show what a raw, conditions or output file holds", {"inspect reco.h5"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_file("file", file_, "The file to describe");
    arguments.flag("--json", json_, "Print JSON");
  }

  int execute(const World& /*world*/) override {
    const io::Json summary = io::summarise(file_);
    if (json_) {
      fmt::print("{}\n", io::to_text(summary, 2));
    } else {
      print(summary);
    }
    return exit_code::done;
  }

 private:
  std::filesystem::path file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_inspect() { return std::make_unique<Inspect>(); }

}  // namespace fedreco::app
