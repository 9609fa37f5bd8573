#pragma once

// fedreco's public interface: reconstruction inside your own program, with no output file. It keeps working in later
// releases, which may add members to Options.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fedreco {

/// As `fedreco --version` prints it.
std::string version();

/// These mean what the flags of `fedreco run` do. Empty ones have its defaults.
struct Options {
  std::filesystem::path conditions{};
  std::filesystem::path config{};
  std::vector<std::string> steps{};
  std::vector<std::string> keep{};
  bool allow_builtin = false;
  std::function<void(const std::string&)> warn{};  ///< The default prints to the standard error.
};

/// One event's results. It and its columns are valid only during the call that gets it.
class Event {
 public:
  struct Rows;
  explicit Event(const Rows& rows) : rows_(&rows) {}

  [[nodiscard]] std::uint32_t run() const { return column<std::uint32_t>("events", "run")[0]; }
  [[nodiscard]] std::uint32_t lumi() const { return column<std::uint32_t>("events", "lumi")[0]; }
  [[nodiscard]] std::uint64_t number() const { return column<std::uint64_t>("events", "event")[0]; }

  /// A column as an output file would hold it, row after row. T is float or a fixed-width integer. Throws
  /// std::invalid_argument if the collection was not kept, or has no column of that name and type.
  template <class T>
  [[nodiscard]] std::span<const T> column(std::string_view collection, std::string_view name) const;

 private:
  const Rows* rows_;
};

/// Calls `visit` for each event of a raw file, in order. Bad input throws a std::runtime_error that names the file and
/// the cause. Call it from one thread at a time. It starts Kokkos, with one thread, unless the program has done so.
void reconstruct(const std::filesystem::path& raw_file, const Options& options,
                 const std::function<void(const Event&)>& visit);

}  // namespace fedreco
