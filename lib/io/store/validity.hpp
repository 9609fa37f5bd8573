#pragma once

// The events for which an entry of the conditions holds.

#include <compare>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fedreco::io {

struct RunLumi {
  std::uint32_t run = 0;
  std::uint32_t lumi = 0;

  /// One number that sorts like the pair, as in CMS's database.
  [[nodiscard]] std::uint64_t packed() const { return std::uint64_t{run} << 32U | lumi; }
  static RunLumi unpacked(std::uint64_t number) {
    return {static_cast<std::uint32_t>(number >> 32U), static_cast<std::uint32_t>(number)};
  }
  auto operator<=>(const RunLumi&) const = default;
};

/// Times in the form of an event's: seconds << 32 | microseconds. Both ends are included.
struct TimeRange {
  static constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t first = 0;
  std::uint64_t last = unbounded;

  [[nodiscard]] bool is_any() const { return first == 0 && last == unbounded; }
  /// As in "from 2018-07-19 11:33:20 UTC on".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const TimeRange&) const = default;
};

std::string time_text(std::uint64_t time);

/// An event must lie in the range of lumi sections, of which both ends are included, and in the range of times.
struct Validity {
  static constexpr std::uint32_t unbounded = 0xFFFFFFFF;
  RunLumi first;
  RunLumi last{unbounded, unbounded};
  TimeRange times{};

  auto operator<=>(const Validity&) const = default;
  [[nodiscard]] bool covers(RunLumi at, std::uint64_t time) const {
    return first <= at && at <= last && times.first <= time && time <= times.last;
  }
  [[nodiscard]] std::optional<Validity> overlap(const Validity& other) const;
  /// The range of lumi sections, in the form that `parse` reads.
  [[nodiscard]] std::string text() const;
  /// "A", "A-B" or "A-", where an end is RUN or RUN:LUMI. Throws InputError.
  static Validity parse(std::string_view text);
};

/// Finds, in logarithmic time, which of the entries of one table holds. A later entry hides those that it overlaps.
class ValidityIndex {
 public:
  /// A range in which one entry holds, or none.
  struct Piece {
    Validity validity;
    std::optional<std::size_t> entry;
  };

  void add(const Validity& validity, std::size_t entry);
  [[nodiscard]] std::optional<std::size_t> at(RunLumi at, std::uint64_t time) const;
  /// Together they cover the range. They are sorted by lumi section, and then by time.
  [[nodiscard]] std::vector<Piece> pieces(const Validity& range) const;

 private:
  // In both maps, a value holds from its key up to the next key.
  using ByTime = std::map<std::uint64_t, std::optional<std::size_t>>;
  std::map<std::uint64_t, ByTime> by_section_{{0, ByTime{{0, std::nullopt}}}};
};

}  // namespace fedreco::io
