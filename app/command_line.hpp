#pragma once

// A wrapper for the part of CLI11 that the commands use. Only one file includes CLI11, because its header takes longer
// to compile than all commands together.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/file/output_file.hpp"
#include "io/text/file_list.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace fedreco::app {

template <class T>
struct Range {
  T least;
  T most;
};

/// Declares the arguments of one command. A name without a dash is positional. A target's initial value is its default.
class Arguments {
 public:
  explicit Arguments(CLI::App& command) : command_(command) {}

  void flag(const std::string& name, bool& target, const std::string& help);
  void file(const std::string& name, std::optional<std::filesystem::path>& target, const std::string& help);
  void required_file(const std::string& name, std::filesystem::path& target, const std::string& help);
  void required_files(const std::string& name, std::vector<std::filesystem::path>& target, const std::string& help);
  void text(const std::string& name, const std::string& form, std::optional<std::string>& target,
            const std::string& help);
  /// May be given many times, with one value each.
  void texts(const std::string& name, const std::string& form, std::vector<std::string>& target,
             const std::string& help);
  void choice(const std::string& name, const std::vector<std::string>& choices, std::optional<std::string>& target,
              const std::string& help);
  void real(const std::string& name, Range<double> range, double& target, const std::string& help);
  void real(const std::string& name, Range<double> range, std::optional<double>& target, const std::string& help);
  /// A flag with an optional file name. If no name is given, the target becomes an empty path.
  void flag_or_file(const std::string& name, std::optional<std::filesystem::path>& target, const std::string& help);

  template <class Target>
  void integer(const std::string& name, Range<std::uint64_t> range, Target& target, const std::string& help) {
    add_integer(
        name, range, [&target](std::uint64_t value) { target = Target(value); }, help);
  }

  /// The argument declared last must be given.
  void require_last();

  /// -o and --force.
  void output(io::Destination& target, const std::string& help);
  /// --shard and --skip-bad-files.
  void many_inputs(io::Shard& shard, bool& skip_bad_files);
  /// --pick.
  void pick(std::vector<std::string>& lists);
  /// --compress.
  void compression(int& deflate_level);

 private:
  void add_integer(const std::string& name, Range<std::uint64_t> range, const std::function<void(std::uint64_t)>& set,
                   const std::string& help);

  CLI::App& command_;
};

namespace exit_code {
inline constexpr int done = 0;
inline constexpr int failure = 1;
inline constexpr int bad_input = 2;
inline constexpr int incomplete = 3;
inline constexpr int resumable = 75;
}  // namespace exit_code

}  // namespace fedreco::app
