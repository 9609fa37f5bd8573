#include "command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "command.hpp"
#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::app {
namespace {

CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& form,
                       const std::function<void(const std::string&)>& set, const std::string& help) {
  return command.add_option_function<std::string>(name, set, help)->type_name(form);
}

/// Stricter than CLI11, which reads 010 as 8 and lets nan through a range check.
template <class T>
T number_in(const std::string& name, const std::string& text, Range<T> range, std::string_view kind) {
  const auto value = parse_number<T>(text);
  if (value && *value >= range.least && *value <= range.most) return *value;
  throw InputError(fmt::format("{} '{}': give a {} from {} to {}", name, text, kind, range.least, range.most));
}

}  // namespace

void Arguments::flag(const std::string& name, bool& target, const std::string& help) {
  command_.add_flag(name, target, help);
}

void Arguments::file(const std::string& name, std::optional<std::filesystem::path>& target, const std::string& help) {
  add_value(
      command_, name, "FILE", [&target](const std::string& text) { target = text; }, help);
}

void Arguments::required_file(const std::string& name, std::filesystem::path& target, const std::string& help) {
  add_value(
      command_, name, "FILE", [&target](const std::string& text) { target = text; }, help)
      ->required();
}

void Arguments::required_files(const std::string& name, std::vector<std::filesystem::path>& target,
                               const std::string& help) {
  const auto set = [&target](const std::vector<std::string>& texts) { target.assign(texts.begin(), texts.end()); };
  command_.add_option_function<std::vector<std::string>>(name, set, help)->type_name("FILE")->required();
}

void Arguments::text(const std::string& name, const std::string& form, std::optional<std::string>& target,
                     const std::string& help) {
  add_value(
      command_, name, form, [&target](const std::string& text) { target = text; }, help);
}

void Arguments::texts(const std::string& name, const std::string& form, std::vector<std::string>& target,
                      const std::string& help) {
  command_.add_option(name, target, help)->type_name(form)->allow_extra_args(false);
}

void Arguments::choice(const std::string& name, const std::vector<std::string>& choices,
                       std::optional<std::string>& target, const std::string& help) {
  const auto set = [&target, name, choices](const std::string& text) {
    target = lower_case(text);
    if (std::ranges::count(choices, *target) > 0) return;
    throw InputError(fmt::format("{} '{}': give {}", name, text, fmt::join(choices, " or ")));
  };
  add_value(command_, name, fmt::format("{}", fmt::join(choices, "|")), set, help);
}

void Arguments::real(const std::string& name, Range<double> range, double& target, const std::string& help) {
  const auto set = [&target, name, range](const std::string& text) { target = number_in(name, text, range, "number"); };
  add_value(command_, name, "X", set, fmt::format("{} (default {})", help, target));
}

void Arguments::real(const std::string& name, Range<double> range, std::optional<double>& target,
                     const std::string& help) {
  const auto set = [&target, name, range](const std::string& text) { target = number_in(name, text, range, "number"); };
  add_value(command_, name, "X", set, help);
}

void Arguments::flag_or_file(const std::string& name, std::optional<std::filesystem::path>& target,
                             const std::string& help) {
  const auto set = [&target](const std::vector<std::string>& texts) { target = texts.empty() ? "" : texts.back(); };
  command_.add_option_function<std::vector<std::string>>(name, set, help)
      ->type_name("[FILE]")
      ->expected(0, 1)
      ->allow_extra_args(false);
}

void Arguments::pick(std::vector<std::string>& lists) {
  texts("--pick", "RUN:LUMI:EVENT,...|@FILE", lists,
        "Take only the events with these ids. FILE has one id on each line. If some are not found, the exit code is 3");
}

void Arguments::many_inputs(io::Shard& shard, bool& skip_bad_files) {
  add_value(
      command_, "--shard", "K/N", [&shard](const std::string& text) { shard = io::Shard::parse(text); },
      "Split the input files into N equal shards, and take only shard K. K counts from 0, so 0/4 is the first of four");
  flag("--skip-bad-files", skip_bad_files, "Skip and report the inputs that cannot be read. The exit code is then 3");
}

void Arguments::add_integer(const std::string& name, Range<std::uint64_t> range,
                            const std::function<void(std::uint64_t)>& set, const std::string& help) {
  add_value(
      command_, name, "N", [=](const std::string& text) { set(number_in(name, text, range, "whole number")); }, help);
}

void Arguments::require_last() { command_.get_options().back()->required(); }

void Arguments::output(io::Destination& target, const std::string& help) {
  required_file("-o,--output", target.path, help);
  flag("--force", target.force, "Replace the output if it exists");
}

void Arguments::compression(int& deflate_level) {
  integer("--compress", {0, 9}, deflate_level,
          "Compress with this gzip level, from 1 to 9 (default 0: no compression)");
}

Command* parse_command_line(std::span<char*> words, std::span<const std::unique_ptr<Command>> commands,
                            const std::string& version, bool quiet) {
  CLI::App program("Reprocesses raw data of the CMS detector, without CMSSW.", "fedreco");
  program.set_version_flag("--version", version);
  program.require_subcommand(0, 1);
  program.footer(
      "Examples:\n"
      "  fedreco import RAW.root -o raw.h5\n"
      "  fedreco conditions --ecal-map EEMap.txt -o conditions.h5\n"
      "  fedreco run raw.h5 -c conditions.h5 -o reco.h5\n"
      "  fedreco report reco.h5 -o report.html\n"
      "'fedreco COMMAND --help' lists a command's flags.");
  for (const auto& command : commands) {
    CLI::App& own = *program.add_subcommand(command->name(), command->summary());
    own.footer(fmt::format("Examples:\n  fedreco {}", fmt::join(command->examples(), "\n  fedreco ")));
    Arguments arguments(own);
    command->declare(arguments);
  }
  try {
    program.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    if (!quiet) program.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw InputError(fmt::format("{}; see 'fedreco {}--help'", error.what(), command));
  }
  for (const auto& command : commands) {
    if (program.got_subcommand(command->name())) return command.get();
  }
  throw InputError("give a command; see 'fedreco --help'");
}

}  // namespace fedreco::app
