#include <fmt/format.h>

#include <algorithm>

#include "command.hpp"
#include "core/text.hpp"
#include "io/foreign/conddb/database.hpp"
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

std::string since_text(const std::string& time_type, std::uint64_t since) {
  if (time_type == "Time") return io::time_text(since);
  const io::RunLumi at = io::RunLumi::unpacked(since);
  return time_type == "Lumi" ? fmt::format("{}:{}", at.run, at.lumi) : std::to_string(since);
}

void print_tags(const io::Json& summary) {
  for (const io::Json& global : summary["global_tags"]) {
    fmt::print("Global tag {}, snapshot {}\n", plain(global["name"]), plain(global["snapshot"]));
    for (const io::Json& record : global["records"]) {
      const std::string label = plain(record["label"]);
      fmt::print("  {:<44} {}\n", plain(record["record"]) + (label.empty() ? "" : ":") + label, plain(record["tag"]));
    }
  }
  for (const io::Json& tag : summary["tags"]) {
    fmt::print("Tag {}: {}, by {}\n", plain(tag["name"]), plain(tag["type"]), plain(tag["time_type"]));
    for (const io::Json& iov : tag["iovs"]) {
      fmt::print("  from {:<31} {}  inserted {}\n", since_text(tag["time_type"], iov["since"]), plain(iov["hash"]),
                 plain(iov["inserted"]));
    }
  }
}

void print_entry(const io::Json& entry) {
  const io::TimeRange times = io::times_in(entry);
  fmt::print("  {:<18} runs {:<16} {}  {}", plain(entry["table"]), plain(entry["runs"]), plain(entry["content_id"]),
             plain(entry["source"]));
  for (const auto& [key, words] : {std::pair("global_tag", "global tag"), {"tag", "tag"}, {"hash", "payload"}}) {
    if (entry.contains(key)) fmt::print(", {} {}", words, plain(entry[key]));
  }
  fmt::print("{}\n", times.is_any() ? "" : ", " + times.text());
}

void print(const io::Json& summary) {
  fmt::print("{}: {}, version {}\n", plain(summary["file"]), plain(summary["format"]),
             plain(summary["format_version"]));
  if (summary.contains("tags")) {
    print_tags(summary);
    return;
  }
  if (summary.contains("events")) print_events(summary);
  for (const io::Json& entry : summary.value("tables", io::Json::array())) print_entry(entry);
  fmt::print("Provenance\n");
  for (const auto& item : summary["provenance"].items()) {
    const std::string text = plain(item.value());
    fmt::print("  {:<16}{}\n", item.key(), fmt::join(split(trim(text, "\n"), "\n"), "; "));
  }
}

class Inspect : public Command {
 public:
  Inspect()
      : Command("inspect", "Show what a raw, conditions or output file holds, or the tags in a file of CMS's database",
                {"inspect reco.h5", "inspect global_tag.db"}) {}

  void declare(Arguments& arguments) override {
    arguments.required_file("file", file_, "The file to describe");
    arguments.flag("--json", json_, "Print JSON");
  }

  int execute(const World& /*world*/) override {
    const io::Json summary =
        io::conddb::is_database(file_) ? io::conddb::Database(file_).summary() : io::summarise(file_);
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
