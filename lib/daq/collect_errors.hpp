#pragma once

#include <string>

#include "core/scan.hpp"
#include "daq/check.hpp"

namespace fedreco::daq {

/// For a step that does not look into payloads.
struct NoPayloadErrors {
  [[nodiscard]] static constexpr std::uint32_t count(int /*fragment*/) { return 0; }
  [[nodiscard]] static constexpr ErrorRecord record(int /*fragment*/, std::uint32_t /*index*/) { return {}; }
};

/// A payload either gives each record by its index, or all in turn through `for_each(fragment, write)`.
template <class PayloadErrors, class Write>
KOKKOS_INLINE_FUNCTION void for_each_payload_record(const PayloadErrors& payload, int fragment, Write write) {
  if constexpr (requires { payload.record(0, 0U); }) {
    for (std::uint32_t k = 0; k < payload.count(fragment); ++k) write(payload.record(fragment, k));
  } else if (payload.count(fragment) > 0) {
    payload.for_each(fragment, write);
  }
}

/// Makes a detector's error collection: by FED, and for each the header's records, the payload's, then the trailer's.
/// `payload` has the members of NoPayloadErrors.
template <class PayloadErrors>
void collect_errors(const ExecSpace& exec, std::string name, const CheckedBlock& block, const PayloadErrors& payload,
                    Workspace& workspace) {
  const auto count_of = KOKKOS_LAMBDA(int i)->std::uint32_t {
    return Kokkos::popcount(block.faults[i].bits) + payload.count(i);
  };
  const auto rows =
      scan_counts<std::uint32_t>("fedreco::daq::count_errors", exec, block.fragments.size(), count_of, workspace);
  const auto errors = workspace.produce<Errors>(std::move(name), block.events(), rows.total);
  const auto starts = rows.starts;

  Kokkos::parallel_for(
      "fedreco::daq::error_offsets", range(exec, errors.offsets.size()),
      KOKKOS_LAMBDA(int event) { errors.offsets[event] = starts[block.offsets[event]]; });
  if (block.fragments.empty()) return;
  Kokkos::parallel_for(
      "fedreco::daq::fill_errors", range(exec, block.fragments.size()), KOKKOS_LAMBDA(int i) {
        std::uint32_t row = starts[i];
        if (row == starts[i + 1]) return;
        const auto write = [&](const ErrorRecord& record) { errors.set(row++, record); };
        const Frame frame = block.frame(block.fragments[i]);
        for_each_header_record(frame, block.faults[i], write);
        for_each_payload_record(payload, i, write);
        for_each_trailer_record(frame, block.faults[i], write);
      });
}

}  // namespace fedreco::daq
