#pragma once

// fedreco's public interface: reconstruction inside your own program, with no output file. Use `reconstruct` if your
// events are in a raw file, and a `Reconstructor` if you have their FED fragments in memory.
//
// Programs that use this header keep working with later releases. Those may add members to the structs.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace fedreco {

/// The text that `fedreco --version` prints.
std::string version();

/// These mean what the flags of `fedreco run` mean. A member that is left empty has the flag's default.
struct Options {
  std::filesystem::path conditions{};
  std::filesystem::path config{};  ///< A job file.
  std::vector<std::string> steps{};
  std::vector<std::string> keep{};
  bool allow_builtin = false;
  std::function<void(const std::string&)> warn{};  ///< The default prints to the standard error.
  /// For a Reconstructor only: which FEDs belong to which detector, as in `fedreco import --assign hcal=928,932`.
  std::vector<std::string> assign{};
};

/// The data of one FED for one event, from the FED header to the FED trailer. The bytes need not be aligned.
struct FedFragment {
  std::uint16_t fed = 0;
  std::span<const std::byte> bytes{};
};

/// One event's raw data. If a fragment is a TCDS record, the ids in that record replace those given here.
struct FedEvent {
  /// This decides which built-in tables may be used. All of them fit the events of `fedreco simulate`, and no others.
  enum class Source : std::uint8_t { recorded, simulated, simulated_by_fedreco };

  std::uint32_t run = 0;
  std::uint32_t lumi = 0;
  std::uint64_t number = 0;
  std::vector<FedFragment> fragments{};  ///< In any order.
  Source source = Source::recorded;
  std::uint64_t time = 0;  ///< Seconds since 1970 in the upper 32 bits, microseconds in the lower. 0 if unknown.
};

template <class T>
using DeviceColumn = Kokkos::View<const T*, Kokkos::DefaultExecutionSpace::memory_space, Kokkos::MemoryUnmanaged>;

template <class T>
using HostColumn = Kokkos::View<const T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

class BlockStore;
class Event;

/// The results for some events, laid out as in an output file:
///
///     auto charge = columns.device<std::uint32_t>("pixel/clusters", "charge");
///     auto offsets = columns.device<std::int64_t>("pixel/clusters", "offsets");
///
/// Event i has the rows from offsets(i) up to offsets(i + 1). The collection "events" has one row per event, and no
/// offsets. A column with several values per row holds them row after row.
///
/// T is float or a fixed-width integer. Both functions throw std::invalid_argument if the collection was not kept, or
/// if it has no column of that name and type. The values are complete, so any execution-space instance may read them.
class Columns {
 public:
  explicit Columns(BlockStore& store) : store_(&store) {}

  [[nodiscard]] std::size_t events() const;
  /// Throws std::out_of_range if there is no such event.
  [[nodiscard]] Event event(std::size_t index) const;

  template <class T>
  [[nodiscard]] DeviceColumn<T> device(std::string_view collection, std::string_view name) const {
    const std::span<const T> all = values<T>(collection, name, true);
    return DeviceColumn<T>(all.data(), all.size());
  }

  /// On a GPU, the first call for a collection copies it to the host.
  template <class T>
  [[nodiscard]] HostColumn<T> host(std::string_view collection, std::string_view name) const {
    const std::span<const T> all = values<T>(collection, name, false);
    return HostColumn<T>(all.data(), all.size());
  }

 private:
  friend class Event;
  static constexpr std::size_t all_events = SIZE_MAX;

  struct Type {
    bool is_float;
    bool is_signed;
    std::size_t size;
  };

  template <class T>
  [[nodiscard]] std::span<const T> values(std::string_view collection, std::string_view name, bool on_device,
                                          std::size_t event = all_events) const {
    static_assert(std::is_arithmetic_v<T>);
    const Type type{std::is_floating_point_v<T>, std::is_signed_v<T>, sizeof(T)};
    const std::span<const std::byte> found = bytes(collection, name, type, on_device, event);
    return {reinterpret_cast<const T*>(found.data()), found.size() / sizeof(T)};
  }

  [[nodiscard]] std::span<const std::byte> bytes(std::string_view collection, std::string_view name, Type type,
                                                 bool on_device, std::size_t event) const;

  BlockStore* store_;
};

/// One event's rows of the Columns, on the host.
class Event {
 public:
  [[nodiscard]] std::uint32_t run() const { return column<std::uint32_t>("events", "run")[0]; }
  [[nodiscard]] std::uint32_t lumi() const { return column<std::uint32_t>("events", "lumi")[0]; }
  [[nodiscard]] std::uint64_t number() const { return column<std::uint64_t>("events", "event")[0]; }

  /// T is float or a fixed-width integer. Throws std::invalid_argument if the collection was not kept, or if it has no
  /// column of that name and type.
  template <class T>
  [[nodiscard]] std::span<const T> column(std::string_view collection, std::string_view name) const {
    return columns_.values<T>(collection, name, false, index_);
  }

 private:
  friend class Columns;
  Event(Columns columns, std::size_t index) : columns_(columns), index_(index) {}

  Columns columns_;
  std::size_t index_;
};

/// Reconstructs events whose fragments are in memory. The results are those of `fedreco import` and `fedreco run`.
///
/// It starts Kokkos, with one thread, unless your program has done so. If your program did, destroy the Reconstructor
/// before you finalize Kokkos. Use it from one thread at a time.
class Reconstructor {
 public:
  /// Reads the conditions and the job file. Throws std::runtime_error, with the file and the cause, if one is bad.
  explicit Reconstructor(const Options& options);
  ~Reconstructor();
  Reconstructor(Reconstructor&& other) noexcept;
  Reconstructor& operator=(Reconstructor&& other) noexcept;

  /// The results, and all Views into them, are valid until the next call. The fragments are not needed after the call.
  /// It is fastest with about 16 events per call on a CPU, and 500 on a GPU.
  ///
  /// A damaged fragment gives error records, as it does in `fedreco run`. This throws std::runtime_error if an event is
  /// over the size limits, or if a step has fragments but lacks conditions that fit them. You may go on after that.
  Columns process(std::span<const FedEvent> events);

 private:
  friend void reconstruct(const std::filesystem::path& raw_file, const Options& options,
                          const std::function<void(const Event&)>& visit);
  class State;

  std::unique_ptr<State> state_;
};

/// Calls `visit` for each event of a raw file, in order. The Event and its columns are valid only during that call.
/// Bad input throws a std::runtime_error that names the file and the cause. Call it from one thread at a time. It
/// starts Kokkos, with one thread, unless your program has done so.
void reconstruct(const std::filesystem::path& raw_file, const Options& options,
                 const std::function<void(const Event&)>& visit);

}  // namespace fedreco
