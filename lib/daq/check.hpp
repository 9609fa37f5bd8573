#pragma once

#include "core/workspace.hpp"
#include "daq/fed_block.hpp"

namespace fedreco::daq {

/// A FedBlock in device memory: what one set of kernel launches works on.
struct DeviceBlock {
  DeviceView<const std::uint64_t> all_words;  ///< The fragments end to end, each padded to whole words.
  DeviceView<const Fragment> fragments;       ///< By event, then FED id.
  DeviceView<const std::uint32_t> offsets;    ///< The first fragment of each event, then the number of fragments.
  std::uint32_t largest_fragment = 0;         ///< In bytes.

  [[nodiscard]] KOKKOS_FUNCTION std::size_t events() const { return offsets.size() - 1; }

  /// A fragment's words, with header and trailer. Empty unless the fragment is whole.
  [[nodiscard]] KOKKOS_FUNCTION std::span<const std::uint64_t> words(const Fragment& fragment) const {
    return span_of(all_words, fragment.first_word, is_whole(fragment.size) ? fragment.size / word_bytes : 0);
  }

  [[nodiscard]] KOKKOS_FUNCTION Frame frame(const Fragment& fragment) const {
    const auto all = words(fragment);
    return {static_cast<std::uint16_t>(fragment.fed),
            fragment.size,
            {all.empty() ? 0 : all.front()},
            {all.empty() ? 0 : all.back()}};
  }
};

/// A block with the faults of each fragment.
struct CheckedBlock : DeviceBlock {
  DeviceView<const Faults> faults;
};

struct Checks {
  bool crc = true;
  bool trigger_counters = true;  ///< Off where the fragments are not of one detector.
};

/// Copies a block from pinned memory to the device, and checks each fragment's header, trailer, trigger counter and,
/// if asked, CRC. A trigger counter is wrong unless more than half of the event's whole fragments share it.
CheckedBlock upload_and_check(const ExecSpace& exec, const FedBlock& pinned, Checks checks, Workspace& workspace);

}  // namespace fedreco::daq
